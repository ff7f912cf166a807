// guard_operand STATEMENT moves the test of a border from a product to the factor that needs it, so
// that `border` can store that. Where the other factor is not all finite, 0 times it would be NaN,
// so the statement then runs again as it was.
//
//     y[i] = sum[r](x[i + r] * w[r] if i + r < N else 0)
//
//     y[i] = sum[r]((x[i + r] if i + r < N else 0) * w[r])
//     if isnan(sum[r](w[r] * 0)):
//         y[i] = sum[r](x[i + r] * w[r] if i + r < N else 0)
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/nan_search.h"
#include "core/moves/ranges.h"

namespace dojo {
namespace {

struct GuardedProduct {
  /// The sum, and the same with only one factor guarded.
  Expr before;
  Expr after;
  /// The other factor, and the ranges that it takes.
  Expr unguarded;
  std::vector<Range> ranges;
};

std::optional<GuardedProduct> guarded_product(const Expr& sum, const Assign& statement,
                                              const Setting& setting) {
  const Reduce& terms = *sum.as<Reduce>();
  const Apply* choice = as_op(terms.body, Op::Select);
  const Apply* product = choice ? as_op(choice->operands[1], Op::Mul) : nullptr;
  const std::vector<Range> all = followed_by(statement.ranges, terms.ranges);
  if (terms.reduction != Reduction::Sum || !product || !is_constant(choice->operands[2], 0) ||
      !buffers_read(choice->operands[0]).empty() || has_reduction(terms.body) || !is_box(all)) {
    return std::nullopt;
  }
  for (const std::size_t side : {1, 0}) {
    const Expr& unguarded = product->operands[side];
    const std::vector<Range> ranges = ranges_needed(variables_of(unguarded), all);
    if (!can_speculate(unguarded, setting.facts.inside(ranges), buffers_of(setting.program)))
      continue;
    std::vector<Expr> factors = product->operands;
    factors[1 - side] =
        operate(Op::Select, {choice->operands[0], factors[1 - side], choice->operands[2]});
    return GuardedProduct{sum, reduce(Reduction::Sum, terms.ranges, operate(Op::Mul, factors)),
                          unguarded, ranges};
  }
  return std::nullopt;
}

Program guard_operand(Turn& turn) {
  const Site site = turn.assign(0);
  const Assign& exact = *site.stmt().as<Assign>();
  const Setting setting = turn.setting(site);
  std::optional<GuardedProduct> found;
  for (const Expr& reduction : outermost_reductions(exact.value)) {
    if (!found) found = guarded_product(reduction, exact, setting);
  }
  if (!found) turn.refuse("it sums no guarded product with a factor that needs no guard");
  if (reads_buffer(site.stmt(), exact.target.buffer) || has_checked_use(uses_in({site.stmt()}))) {
    turn.refuse("it reads its target, or has checked subscripts");
  }

  Assign fast = exact;
  fast.value = with_reduction_replaced(exact.value, found->before, found->after);
  Block block{at(site, fast)};
  append(block,
         rerun_unless_finite(turn, site.stmt(), found->unguarded, found->ranges, setting.facts));
  return replace(turn.program(), site, block);
}

}  // namespace

const MoveKind kGuardOperand{
    .name = "guard_operand",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "turns terms `a * b if inside else 0` into `(a if inside else 0) * b`, and runs the "
               "statement again as it was unless `b` is all finite",
               "it has no such sum; both factors may be out of bounds; it reads its target; its "
               "ranges are not a box"}},
    .play = guard_operand,
    .offer = offer_assign,
    .traits = {.reads_early = true},
};

}  // namespace dojo
