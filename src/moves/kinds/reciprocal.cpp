// reciprocal LOOP turns division by a value that does not change in the loop into multiplication.
//
//     y[i, j] = e[i, j] / total[i]      ->      y[i, j] = e[i, j] * (1 / total[i])
#include <cmath>

#include "moves/build.h"
#include "moves/invariance.h"
#include "moves/kinds.h"

namespace dojo {
namespace {

/// Whether the last bit of an operand can move the result by a whole step, as in `floor(x / 10)`.
bool is_stepwise(const Expr& expr) {
  if (!is_float(expr.type())) return true;
  const auto* apply = expr.as<Apply>();
  return apply && (apply->op == Op::Floor || apply->op == Op::Ceil || apply->op == Op::Round ||
                   apply->op == Op::FloorDiv || apply->op == Op::Mod);
}

std::optional<Expr> reciprocal_of(const Expr& divisor) {
  const auto* constant = divisor.as<Constant>();
  if (!constant) return operate(Op::Div, {integer_constant(1, divisor.type()), divisor});
  if (!std::isnormal(static_cast<float>(1 / constant->real))) return std::nullopt;
  return real_constant(1 / constant->real, divisor.type());
}

Expr multiplied(const Expr& expr, const Invariance& invariance) {
  if (is_stepwise(expr) || invariance.holds_for(expr)) return expr;
  Expr result = map_children(
      expr, [&](const Expr& child) { return multiplied(child, invariance); },
      [](const Index& index) { return index; });
  const Apply* division = as_op(result, Op::Div);
  if (!division || !invariance.holds_for(division->operands[1])) return result;
  const auto factor = reciprocal_of(division->operands[1]);
  return factor ? operate(Op::Mul, {division->operands[0], *factor}) : result;
}

Program reciprocal(Turn& turn) {
  const Site site = turn.loop(0);
  turn.refuse_if_strict();
  if (holds_array_code({site.stmt()})) turn.refuse("its statements must be opened first");
  const Invariance invariance(site.stmt());
  const Stmt changed = map_parts(
      site.stmt(), [&](const Expr& expr) { return multiplied(expr, invariance); },
      [](const Index& index) { return index; });
  if (changed == site.stmt()) turn.refuse("it divides by nothing that stays the same");
  return replace(turn.program(), site, {changed});
}

Offers offers_to_reciprocal(const Site& site) { return offer_loop(site); }

}  // namespace

const MoveKind kReciprocal{"reciprocal", "LOOP", reciprocal, offers_to_reciprocal};

}  // namespace dojo
