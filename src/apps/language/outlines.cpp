#include "apps/language/outlines.h"

#include <algorithm>
#include <ranges>

namespace dojo::language {

Line renamed(Line line, const Renaming& renaming) {
  const auto rename = [&](std::string& name) {
    if (const auto found = renaming.find(name); found != renaming.end()) name = found->second;
  };
  std::ranges::for_each(line.arguments, rename);
  for (Outline::Value& result : line.results) {
    rename(result.name);
  }
  return line;
}

Line reshaping(const std::string& source, const Outline::Value& result) {
  return {"reshape", {source}, {result}};
}

bool is_product(const Line& line) { return line.kernel == "linear" || line.kernel == "affine"; }

std::vector<std::int64_t> fixed_shape_of(const Outline::Value& value) {
  std::vector<std::int64_t> shape;
  shape.reserve(value.shape.size());
  for (const std::string& extent : value.shape) {
    shape.push_back(std::stoll(extent));
  }
  return shape;
}

std::map<std::string, Outline::Value> values_of(const Outline& outline) {
  std::map<std::string, Outline::Value> values;
  for (const Outline::Parameter& parameter : outline.parameters) {
    values[parameter.value.name] = parameter.value;
  }
  for (const Line& line : outline.lines) {
    for (const Outline::Value& result : line.results) {
      values[result.name] = result;
    }
  }
  return values;
}

std::vector<Line> lines_for(std::span<const Line> lines, NameSet wanted, const NameSet& given) {
  const auto is_missing = [&](const Outline::Value& result) {
    return wanted.contains(result.name) && !given.contains(result.name);
  };
  std::vector<Line> needed;
  for (const Line& line : lines | std::views::reverse) {
    if (std::ranges::none_of(line.results, is_missing)) continue;
    wanted.insert(line.arguments.begin(), line.arguments.end());
    needed.push_back(line);
  }
  std::ranges::reverse(needed);
  return needed;
}

}  // namespace dojo::language
