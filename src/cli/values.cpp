#include "cli/values.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "apps/scaling/read/numbers.h"
#include "cli/numbers.h"
#include "core/target/target.h"
#include "support/error.h"

namespace dojo::cli {
namespace {

std::string mistake_in(const std::function<void()>& attempt) {
  try {
    attempt();
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::optional<std::int64_t> as_size(const std::string& text) {
  const auto value = parse_number<std::int64_t>(text);
  return value && *value >= 0 ? value : std::nullopt;
}

std::optional<std::string> as_text(const std::string& text) { return text; }

std::string targets_mistake(const std::string& list) {
  // A fault in a file is bad input, not bad usage.
  if (is_target_file(list)) return "";
  return mistake_in([&] { std::ranges::for_each(target_names_in(list), target_named); });
}

std::string target_mistake(const std::string& list) {
  const std::string mistake = targets_mistake(list);
  return mistake.empty() ? mistake_in([&] { variant_names_in(list); }) : mistake;
}

std::vector<std::string> search_names() { return {"anneal", "random", "agent", "llm"}; }
std::vector<std::string> start_names() { return {"expert", "plain"}; }
std::vector<std::string> bundle_kinds() { return {"ir", "source"}; }

std::string search_mistake(const std::string& name) {
  if (std::ranges::count(search_names(), name) > 0) return "";
  return fmt::format("there is no search '{}'; the searches are {}", name, listed(search_names()));
}

std::optional<double> as_seconds(std::string text) {
  const std::map<char, double> units{{'s', 1}, {'m', 60}, {'h', 3600}};
  double unit = 1;
  if (!text.empty() && units.contains(text.back())) {
    unit = units.at(text.back());
    text.pop_back();
  }
  const auto count = parse_number<double>(text);
  if (!count || !std::isfinite(*count * unit) || *count <= 0) return std::nullopt;
  return *count * unit;
}

std::optional<std::vector<std::string>> as_shape(const std::string& text) {
  std::vector<std::string> dimensions(1);
  for (const char character : text) {
    if (character == ',') {
      dimensions.emplace_back();
    } else {
      dimensions.back() += character;
    }
  }
  return std::ranges::count(dimensions, "") == 0 ? std::optional(dimensions) : std::nullopt;
}

std::optional<scaling::NamedPoint> as_point(const std::string& text) {
  using namespace scaling;
  NamedPoint point;
  for (const std::string& pair : split_at(text, ",")) {
    const std::size_t equals = pair.rfind('=');
    if (equals == std::string::npos) return std::nullopt;
    const std::optional<double> value =
        plain_number(without_spaces_around(pair.substr(equals + 1)));
    if (!value || *value < 0 ||
        !point.emplace(without_spaces_around(pair.substr(0, equals)), *value).second)
      return std::nullopt;
  }
  return point.empty() ? std::nullopt : std::optional(point);
}

std::optional<double> as_sparsity(const std::string& text) {
  const auto share = parse_number<double>(text);
  return share && *share >= 0 && *share < 1 ? share : std::nullopt;
}

std::optional<sparse::BlockShape> as_block(const std::string& text) {
  const std::size_t cross = text.find('x');
  if (cross == std::string::npos) return std::nullopt;
  const sparse::BlockShape block{as_size(text.substr(0, cross)).value_or(0),
                                 as_size(text.substr(cross + 1)).value_or(0)};
  const auto [shorter, longer] = std::minmax(block.rows, block.columns);
  return shorter >= 1 && longer <= sparse::kLongestBlockSide ? std::optional(block) : std::nullopt;
}

}  // namespace dojo::cli
