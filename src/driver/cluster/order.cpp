#include "driver/cluster/order.h"

#include <fmt/ranges.h>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"

namespace dojo::cluster {
namespace {

constexpr const char* kFileKey = "the file";
constexpr const char* kContentKey = "content";

/// Of the size and the start alone, so that a thousand ranks do not each read a whole model.
std::string fingerprint_of_file(const std::string& path) {
  constexpr std::size_t kBytes = std::size_t{1} << 20U;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return "";
  try {
    InputFile file(path);
    std::string start(kBytes, '\0');
    start.resize(file.read(start.data(), start.size()));
    return fmt::format("{} {}", content_hash(start), file.remaining().value_or(0));
  } catch (const Error&) {
    return "";
  }
}

template <class Map>
std::string pairs_text(const Map& pairs) {
  return pairs.empty() ? "" : fmt::format("{}", pairs);
}

}  // namespace

Order order_of(const std::string& file, const std::string& directory, const Options& options,
               const std::map<std::string, std::string>& constant_files) {
  Order order{{kFileKey, file},
              {kContentKey, fingerprint_of_file(file)},
              {"-o", directory},
              {"--kernel", options.kernel},
              {"--name", options.name},
              {"--size", assignments(options.sizes)},
              {"--typical", assignments(options.typical)},
              {"--strict", options.strict ? "on" : ""},
              {"--precision", options.precision},
              {"--shape", pairs_text(options.shapes)},
              {"--inout", pairs_text(options.inout)},
              {"--const", pairs_text(constant_files)}};
  std::erase_if(order, [](const auto& part) { return part.second.empty(); });
  return order;
}

std::optional<std::string> departure_from(const Order& leaders, const Order& own) {
  // Hosts may keep one file under different paths, and different files under one.
  const bool both_have_content = leaders.contains(kContentKey) && own.contains(kContentKey);
  if (both_have_content && leaders.at(kContentKey) != own.at(kContentKey))
    return fmt::format("another file, {}", printable(own.at(kFileKey)));
  for (const auto& [key, value] : own) {
    if (key == kContentKey || (key == kFileKey && both_have_content)) continue;
    if (!leaders.contains(key) || leaders.at(key) != value)
      return fmt::format("{} {}", key, printable(value));
  }
  return std::nullopt;
}

}  // namespace dojo::cluster
