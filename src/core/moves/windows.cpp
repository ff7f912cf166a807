#include "core/moves/windows.h"

#include <algorithm>

#include "core/moves/build.h"

namespace dojo {
namespace {

std::optional<SlidingWindow> window_along(const Assign& statement, const Expr& reduction,
                                          const Range& within) {
  const Reduce& whole = *reduction.as<Reduce>();
  Names indices = names_of(statement.ranges);
  indices.merge(names_of(whole.ranges));
  std::optional<SlidingWindow> found;
  for_each_expr(whole.body, [&](const Expr& part) {
    if (found || !part.as<Load>()) return;
    const std::vector<Index>& subscripts = part.as<Load>()->access.subscripts;
    for (const Index& subscript : subscripts) {
      const auto moves_it = [&](const std::string& name) { return depends_on(subscript, name); };
      const auto sliding = std::ranges::find_if(statement.ranges, moves_it, &Range::name);
      if (sliding != statement.ranges.end() && std::ranges::count_if(indices, moves_it) == 2 &&
          !reads_data(subscript) && stride_of(subscript, within.name) == 1) {
        found = {reduction, within, *sliding, subscript, &subscript == &subscripts.back()};
      }
    }
  });
  return found;
}

}  // namespace

std::optional<SlidingWindow> find_window(const Assign& statement, const std::string& index) {
  for (const Expr& reduction : outermost_reductions(statement.value)) {
    const Reduce& whole = *reduction.as<Reduce>();
    const auto within = std::ranges::find(whole.ranges, index, &Range::name);
    std::vector<Range> all = statement.ranges;
    all.insert(all.end(), whole.ranges.begin(), whole.ranges.end());
    if (whole.ranges.size() < 2 || within == whole.ranges.end() || !is_box(all) ||
        has_reduction(whole.body)) {
      continue;
    }
    if (auto window = window_along(statement, reduction, *within)) return window;
  }
  return std::nullopt;
}

}  // namespace dojo
