// narrow LOOP runs a loop whose body is one test only where the test holds. narrow STATEMENT does
// the same for the statement's masked reductions.
//
//     for j in 0..N:           ->      for j in 0..i + 1:
//         if j <= i:                       y[i, j] = 0
//             y[i, j] = 0
#include "moves/build.h"
#include "moves/kinds.h"
#include "moves/masking.h"

namespace dojo {
namespace {

Program narrow_loop(Turn& turn, const Site& site) {
  const Loop& loop = *site.stmt().as<Loop>();
  const If* test = loop.body.size() == 1 ? loop.body.front().as<If>() : nullptr;
  if (!test || (!test->then_block.empty() && !test->else_block.empty())) {
    turn.refuse("its body is not one test with one side");
  }
  const bool truth = test->else_block.empty();
  const Constraints constraints = constraints_of(test->condition, truth);
  const auto range =
      restrict_range(loop.range, constraints.nonnegative, site.facts(turn.program()));
  if (!constraints.exact || !range) turn.refuse("the test does not hold on just one span of it");
  return replace(turn.program(), site,
                 {at(site, Loop{*range, loop.marks, truth ? test->then_block : test->else_block})});
}

Expr narrowed(const Expr& expr, const Facts& facts, bool strict);

Expr narrowed_reduction(Reduce reduction, const Facts& facts, bool strict) {
  reduction.body = narrowed(reduction.body, facts.inside(reduction.ranges), strict);
  Expr unchanged = reduce(reduction.reduction, reduction.ranges, reduction.body);
  if (is_arg_reduction(reduction.reduction)) return unchanged;
  const Range whole = reduction.ranges.back();
  const std::vector<Range> outer(reduction.ranges.begin(), reduction.ranges.end() - 1);
  const auto masking = find_masking(reduction.body, whole, facts.inside(outer), strict);
  if (!masking) return unchanged;

  reduction.ranges.back() = masking->range;
  Expr live = reduce(reduction.reduction, reduction.ranges, masking->live);
  const Expr neutral = identity(reduction.reduction, live.type());
  if (masking->masked == neutral) return live;
  // Otherwise one copy of the masked value must be able to stand for any number of them.
  const bool is_idempotent = reduction.reduction == Reduction::Sum
                                 ? vanishes(masking->masked)
                                 : reduction.reduction != Reduction::Product;
  if (!is_idempotent || !outer.empty()) return unchanged;
  const Index live_count = facts.simplify(max(masking->range.extent(), 0));
  const Expr any_masked = operate(Op::Less, {index_value(live_count), index_value(whole.extent())});
  return operate(combiner(reduction.reduction),
                 {live, operate(Op::Select, {any_masked, masking->masked, neutral})});
}

Expr narrowed(const Expr& expr, const Facts& facts, bool strict) {
  return replace_parts(expr, [&](const Expr& part) -> std::optional<Expr> {
    if (part.as<Load>()) return part;
    if (!part.as<Reduce>()) return std::nullopt;
    return narrowed_reduction(*part.as<Reduce>(), facts, strict);
  });
}

Program narrow(Turn& turn) {
  const Site site = turn.loop_or_assign(0);
  if (site.stmt().as<Loop>()) return narrow_loop(turn, site);
  Assign statement = *site.stmt().as<Assign>();
  const Facts facts = site.facts(turn.program()).inside(statement.ranges);
  statement.value = narrowed(statement.value, facts, turn.program().strict);
  if (statement == *site.stmt().as<Assign>()) turn.refuse("it has no masked reduction");
  return replace(turn.program(), site, {at(site, statement)});
}

Offers offers_to_narrow(const Site& site) {
  return site.stmt().as<Loop>() ? offer_loop(site) : offer_assign(site);
}

}  // namespace

const MoveKind kNarrow{"narrow", "LOOP|STATEMENT", narrow, offers_to_narrow};

}  // namespace dojo
