// reciprocal LOOP multiplies by the reciprocal of a divisor where that is exact, which is for a
// power of two. With any other, x / x might not be 1, so the division stays. If such a divisor does
// not change in the loop it becomes `d ** 1`, which `hoist` then takes out and names.
//
//     y[i, j] = e[i, j] / 4 / total[i]      ->      y[i, j] = e[i, j] * 0.25 / total[i] ** 1
#include <cmath>

#include "core/moves/build.h"
#include "core/moves/invariance.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// Whether the value is rounded to a whole number, as `floor(x / 10)` is.
bool is_stepwise(const Expr& expr) {
  if (!is_float(expr.type())) return true;
  const auto* apply = expr.as<Apply>();
  return apply && (apply->op == Op::Floor || apply->op == Op::Ceil || apply->op == Op::Round ||
                   apply->op == Op::FloorDiv || apply->op == Op::Mod);
}

bool has_exact_reciprocal(const Expr& divisor) {
  const auto* constant = divisor.as<Constant>();
  int exponent = 0;
  return constant && std::abs(std::frexp(constant->real, &exponent)) == 0.5 &&
         std::isnormal(static_cast<float>(1 / constant->real));
}

Expr exact_quotient(const Expr& dividend, const Expr& divisor) {
  const Type type = divisor.type();
  if (has_exact_reciprocal(divisor)) {
    return operate(Op::Mul, {dividend, real_constant(1 / divisor.as<Constant>()->real, type)});
  }
  if (divisor.as<Constant>()) return operate(Op::Div, {dividend, divisor});
  return operate(Op::Div, {dividend, operate(Op::Pow, {divisor, real_constant(1, type)})});
}

Expr with_exact_quotients(const Expr& expr, const Invariance& invariance, bool& divides) {
  if (is_stepwise(expr) || invariance.holds_for(expr)) return expr;
  Expr result = map_children(
      expr, [&](const Expr& child) { return with_exact_quotients(child, invariance, divides); },
      [](const Index& index) { return index; });
  const Apply* division = as_op(result, Op::Div);
  if (!division || !invariance.holds_for(division->operands[1])) return result;
  divides = true;
  return exact_quotient(division->operands[0], division->operands[1]);
}

Program reciprocal(Turn& turn) {
  const Site site = turn.loop(0);
  turn.refuse_if_strict();
  if (holds_array_code({site.stmt()})) turn.refuse("its statements must be opened first");
  const Invariance invariance(site.stmt());
  bool divides = false;
  const Stmt changed = map_parts(
      site.stmt(),
      [&](const Expr& expr) { return with_exact_quotients(expr, invariance, divides); },
      [](const Index& index) { return index; });
  if (!divides) turn.refuse("it divides by nothing that stays the same");
  return replace(turn.program(), site, {changed});
}

/// Only a division that goes away can save time.
Offers offers_to_reciprocal(const Site& site) {
  bool gains = false;
  for_each_expr(site.stmt(), [&](const Expr& part) {
    const Apply* division = as_op(part, Op::Div);
    gains = gains || (division && has_exact_reciprocal(division->operands[1]));
  });
  return gains ? offer_loop(site) : Offers{};
}

}  // namespace

const MoveKind kReciprocal{
    .name = "reciprocal",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}},
               "multiplies by `1 / d` where `d` is a power of two, so that this is exact; any "
               "other division stays",
               "the kernel is `strict`; no divisor stays the same; the quotient is rounded to a "
               "whole number"}},
    .play = reciprocal,
    .offer = offers_to_reciprocal,
};

}  // namespace dojo
