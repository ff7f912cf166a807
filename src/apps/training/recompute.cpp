#include "apps/training/recompute.h"

#include <algorithm>

namespace dojo::training {
namespace {

using language::Line;

struct Block {
  /// They start with a copy of the seam, and give every value a new name.
  std::vector<Line> lines;
  language::Renaming names;
};

/// What does not depend on the seam, such as the rotary tables, is kept.
Block block_between(const std::vector<Line>& forward, const std::string& from,
                    const std::string& to) {
  Block block{.lines = {{"copy_apart", {from}, {{from + ".again"}}}},
              .names = {{from, from + ".again"}}};
  const auto is_inside = [&](const std::string& name) { return block.names.contains(name); };
  for (const Line& line : language::lines_for(forward, {to}, {from})) {
    if (std::ranges::none_of(line.arguments, is_inside)) continue;
    for (const Outline::Value& result : line.results) {
      block.names[result.name] = result.name + (result.name == to ? ".unused" : ".again");
    }
    block.lines.push_back(language::renamed(line, block.names));
  }
  block.names.erase(from);
  block.names.erase(to);
  return block;
}

}  // namespace

std::vector<Line> with_recomputation(const std::vector<Line>& forward, std::vector<Line> backward,
                                     std::span<const std::string> seams) {
  for (std::size_t at = 1; at < seams.size(); ++at) {
    const Block block = block_between(forward, seams[at - 1], seams[at]);
    const auto first = std::ranges::find_if(backward, [&](const Line& line) {
      return std::ranges::any_of(
          line.arguments, [&](const std::string& name) { return block.names.contains(name); });
    });
    std::for_each(first, backward.end(),
                  [&](Line& line) { line = language::renamed(std::move(line), block.names); });
    backward.insert(first, block.lines.begin(), block.lines.end());
  }
  return backward;
}

}  // namespace dojo::training
