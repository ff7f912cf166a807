#include "apps/checkpoint/hub/name.h"

#include <algorithm>

#include "apps/checkpoint/input.h"
#include "support/text.h"

namespace dojo::checkpoint::hub {
namespace {

bool is_name_part(std::string_view part) {
  constexpr std::size_t kLongestPart = 96;
  const auto is_allowed = [](char each) {
    return is_identifier_character(each) || each == '-' || each == '.';
  };
  return !part.empty() && part.size() <= kLongestPart && std::ranges::all_of(part, is_allowed) &&
         is_identifier_character(part.front()) && is_identifier_character(part.back()) &&
         part.find("--") == std::string_view::npos && part.find("..") == std::string_view::npos;
}

bool is_hexadecimal(const std::string& text) {
  return text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

}  // namespace

std::optional<Name> parse_name(const std::string& text) {
  Name name;
  const std::string path = text.substr(0, text.find('@'));
  name.has_revision = path.size() < text.size();
  if (name.has_revision) name.revision = text.substr(path.size() + 1);
  if (!stays_inside(name.revision) || name.revision.ends_with(".gguf")) return std::nullopt;

  const std::size_t slash = path.find('/');
  if (slash == std::string::npos) return std::nullopt;
  name.repository = path.substr(0, path.find('/', slash + 1));
  if (!is_name_part(path.substr(0, slash)) || !is_name_part(name.repository.substr(slash + 1))) {
    return std::nullopt;
  }
  if (name.repository.size() < path.size()) {
    name.file = path.substr(name.repository.size() + 1);
    if (!stays_inside(name.file) || !name.file.ends_with(".gguf")) return std::nullopt;
    return name;
  }
  const bool is_a_file =
      path.ends_with(".dojo") || path.ends_with(".onnx") || path.ends_with(".gguf");
  if (is_a_file && !name.has_revision) return std::nullopt;
  return name;
}

bool is_commit(const std::string& text) { return text.size() == 40 && is_hexadecimal(text); }
bool is_sha256(const std::string& text) { return text.size() == 64 && is_hexadecimal(text); }

}  // namespace dojo::checkpoint::hub
