#include "core/moves/ranges.h"

#include <algorithm>
#include <ranges>

#include "core/moves/build.h"

namespace dojo {

std::vector<Range> followed_by(std::vector<Range> ranges, const std::vector<Range>& more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
  return ranges;
}

Expr element_for(const Buffer& buffer, const std::vector<Range>& ranges,
                 const Substitution& values) {
  std::vector<Index> subscripts;
  subscripts.reserve(ranges.size());
  for (const Range& range : ranges) {
    subscripts.push_back(substitute(index_of(range) - range.start, values));
  }
  return read(buffer, subscripts);
}

std::vector<Range> ranges_needed(Names needed, std::vector<Range> around) {
  for (const Range& range : around | std::views::reverse) {
    if (!needed.contains(range.name)) continue;
    needed.merge(variables_of(range.start));
    needed.merge(variables_of(range.stop));
  }
  std::erase_if(around, [&](const Range& range) { return !needed.contains(range.name); });
  return around;
}

std::vector<Range> in_memory_order(const Expr& value, std::vector<Range> ranges) {
  std::vector<Range> ordered;
  for_each_expr(value, [&](const Expr& part) {
    if (!part.as<Load>()) return;
    for (const Index& subscript : part.as<Load>()->access.subscripts) {
      const auto moves = [&](const Range& range) { return depends_on(subscript, range.name); };
      std::ranges::copy_if(ranges, std::back_inserter(ordered), moves);
      std::erase_if(ranges, moves);
    }
  });
  return followed_by(ordered, ranges);
}

}  // namespace dojo
