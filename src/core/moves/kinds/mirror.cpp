// mirror STATEMENT computes one triangle of a symmetric result, and copies it to the other. It
// names the copy.
//
//     c[i, j] = sum[k](a[k, i] * a[k, j])      ->      c[i, j] = sum[k](...) for j in 0..i + 1
//                                                      c[j, i] = c[i, j] for j in 0..i
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// With the operands of sums and products in one order, which changes no rounding.
Expr with_sorted_operands(const Expr& value) {
  return rewrite(value, [](const Expr& part) {
    const auto* apply = part.as<Apply>();
    const bool commutes = apply && (apply->op == Op::Add || apply->op == Op::Mul);
    if (!commutes || !(apply->operands[1] < apply->operands[0])) return part;
    return operate(apply->op, {apply->operands[1], apply->operands[0]});
  });
}

Program mirror(Turn& turn) {
  const Site site = turn.assign(0);
  Assign lower = *site.stmt().as<Assign>();
  const std::size_t rank = lower.ranges.size();
  const auto picks_element = [&](const Range& range) {
    return std::ranges::count(lower.target.subscripts, index_of(range)) == 1;
  };
  if (rank < 2 || lower.target.subscripts.size() != rank || !is_box(lower.ranges) ||
      !std::ranges::all_of(lower.ranges, picks_element)) {
    turn.refuse("its subscripts are not just the indices of a box, with rows and columns");
  }
  if (reads_buffer(site.stmt(), lower.target.buffer) || has_checked_use(uses_in({site.stmt()}))) {
    turn.refuse("it reads its target, or has checked subscripts");
  }
  const Range rows = lower.ranges[rank - 2];
  const Range columns = lower.ranges.back();
  const Substitution swap{{rows.name, index_of(columns)}, {columns.name, index_of(rows)}};
  if (rows.start != columns.start || rows.stop != columns.stop ||
      with_sorted_operands(substitute(lower.value, swap)) != with_sorted_operands(lower.value)) {
    turn.refuse("it is not symmetric in {} and {}", rows.name, columns.name);
  }

  const Type stored = buffers_of(turn.program()).at(lower.target.buffer).type;
  Assign copy{turn.fresh(lower.name + ".mirror"), lower.ranges, substitute(lower.target, swap),
              std::nullopt, load(lower.target, stored)};
  lower.ranges.back().stop = index_of(rows) + 1;
  copy.ranges.back().stop = index_of(rows);
  return replace(turn.program(), site, {at(site, lower), at(site, copy)});
}

}  // namespace

const MoveKind kMirror{
    .name = "mirror",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "computes one triangle of a symmetric result, and copies it to the other",
               "swapping its last two indices does more than swap the operands of `+` and `*`; it "
               "reads its target; its subscripts are checked"}},
    .play = mirror,
    .offer = offer_assign,
};

}  // namespace dojo
