#include "support/ownership.h"

#include <algorithm>
#include <string>

#include "support/error.h"
#include "support/files.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

/// Enough to reach the names that a shared library exports. Empty if the file cannot be read.
std::string start_of_file(const fs::path& path) {
  constexpr std::size_t kBytes = std::size_t{1} << 20U;
  std::string start(kBytes, '\0');
  try {
    start.resize(InputFile(path).read(start.data(), start.size()));
  } catch (const Error&) {
    start.clear();
  }
  return start;
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// However it has since been indented.
bool starts_with_json(std::string_view start, std::string_view json) {
  constexpr std::size_t kBytes = 256;
  const auto squeezed = [](std::string text) {
    std::erase_if(text, [](char letter) { return has_text(" \t\r\n", {&letter, 1}); });
    return text;
  };
  return squeezed(std::string(start.substr(0, kBytes))).starts_with(squeezed(std::string(json)));
}

bool is_generated_c(std::string_view line) {
  const std::string_view after_name = line.substr(std::min(line.find(':'), line.size()));
  return line.starts_with("/* ") && (after_name.starts_with(": made by Dojo. ") ||
                                     after_name.starts_with(": made by Dojo for the target "));
}

/// Users have files that every release wrote, so a mark may be added here, but none taken away.
bool bears_mark(std::string_view start, FileKind kind) {
  const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  switch (kind) {
    case FileKind::CText: return is_generated_c(line);
    case FileKind::Fortran: return line.starts_with("! Made by Dojo. ");
    case FileKind::Binary:
      // Only Dojo's own compilation turns these exports on.
      return start.starts_with("\177ELF") && has_text(start, "_packed_workspace_bytes");
    case FileKind::Weights: return start.starts_with("DOJO.WTS");
    case FileKind::Optimised: return line == kWrittenByDojo.substr(0, kWrittenByDojo.size() - 1);
    case FileKind::Schedule:
      return line.starts_with("# Dojo schedule, version ") ||
             bears_mark(start, FileKind::Optimised);
    case FileKind::Array: {
      const std::string_view from_dictionary =
          start.substr(std::min(start.find('{'), start.size()));
      const std::string_view header = from_dictionary.substr(0, from_dictionary.find('}') + 1);
      return start.starts_with("\x93NUMPY") && header.ends_with(kEndOfOwnNpyHeader);
    }
    case FileKind::PrunedModel: return start.starts_with(kPrunedByDojo);
    case FileKind::QuantisedModel: return start.starts_with(kQuantisedByDojo);
    case FileKind::Page:
      return line == "<!DOCTYPE html>" && has_text(start, "--own: #0b66c3; --expert: #b25e00;");
    case FileKind::StoreExport: return starts_with_json(start, R"({"format": "dojo store",)");
    case FileKind::Policy:
      // One of a later version could not be made again.
      return starts_with_json(start, R"({"format": "dojo-policy", "version": 1,)");
  }
  internal_error("unknown kind of file");
}

}  // namespace

bool has_nothing_to_lose(const fs::path& path) {
  std::error_code absent;
  return !fs::is_regular_file(path, absent) || fs::file_size(path, absent) == 0;
}

bool is_replaceable(const fs::path& path, FileKind kind) {
  return has_nothing_to_lose(path) || bears_mark(start_of_file(path), kind);
}

void refuse_to_replace(const fs::path& path, const Force& force) {
  fail(
      "{} would be lost: that file exists, and is not known to be Dojo's own; move it away, or "
      "replace it with {}",
      path.string(), force.spelling);
}

void require_replaceable(const fs::path& path, FileKind kind, const Force& force) {
  std::error_code absent;
  if (fs::is_directory(path, absent)) fail("cannot write {}: it is a directory", path.string());
  if (!force.is_given && !is_replaceable(path, kind)) refuse_to_replace(path, force);
}

void require_not_input(const fs::path& path, const std::vector<fs::path>& inputs) {
  if (has_nothing_to_lose(path)) return;
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if (fs::equivalent(path, input, absent))
      fail("that would overwrite {}, which is the input; name another file", path.string());
  }
}

}  // namespace dojo
