#include "core/moves/windowed_operand.h"

#include <algorithm>

#include "core/moves/build.h"

namespace dojo {

std::optional<WindowedOperand> restate_window(const Expr& value, const Access& access,
                                              const std::vector<Range>& ranges,
                                              const Facts& outside, Names taken) {
  const Facts inside = outside.inside(ranges);
  const Names indices = names_of(ranges);
  WindowedOperand result{value};
  Substitution solved;
  bool slides = false;
  for (const Index& subscript : access.subscripts) {
    const auto walks = [&](const Range& range) { return depends_on(subscript, range.name); };
    const auto is_solvable = [&](const Range& range) {
      return stride_of(subscript, range.name) == 1;
    };
    if (std::ranges::none_of(ranges, walks)) continue;
    slides = slides || std::ranges::count_if(ranges, walks) > 1;
    const auto unit = std::ranges::find_if(ranges, is_solvable);
    const auto low = inside.lower_bound(subscript, indices);
    const auto high = inside.upper_bound(subscript, indices);
    if (unit == ranges.end() || !low || !high || solved.contains(unit->name)) return std::nullopt;
    result.ranges.push_back({claim_name("d", taken), 0, *high - *low + 1});
    result.subscripts.push_back(subscript - *low);
    solved[unit->name] = index_of(result.ranges.back()) + *low - (subscript - index_of(*unit));
  }
  result.value = substitute(value, solved);
  if (!slides || intersects(variables_of(result.value), indices)) return std::nullopt;
  return result;
}

}  // namespace dojo
