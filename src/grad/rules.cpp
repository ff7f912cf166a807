#include "grad/rules.h"

#include <numbers>

namespace dojo::grad {
namespace {

Expr operator+(const Expr& a, const Expr& b) { return operate(Op::Add, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return operate(Op::Sub, {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return operate(Op::Div, {a, b}); }

Expr operator-(const Expr& a) {
  const Apply* negated = as_op(a, Op::Neg);
  return negated ? negated->operands[0] : operate(Op::Neg, {a});
}

Expr operator*(const Expr& a, const Expr& b) {
  if (is_constant(a, 1)) return b;
  return is_constant(b, 1) ? a : operate(Op::Mul, {a, b});
}

Expr number_like(const Expr& other, double value) { return real_constant(value, other.type()); }

Guard is_not_zero(const Expr& value) {
  return {operate(Op::NotEqual, {value, number_like(value, 0)})};
}

/// `0 ** b` is flat in `b`, and `a ** 0` in `a`, though the usual formulas give NaN there.
Share share_of_power(const Expr& result, std::size_t position, const Expr& seed) {
  const Expr& base = result.as<Apply>()->operands[0];
  const Expr& exponent = result.as<Apply>()->operands[1];
  if (position == 1) return {seed * (result * operate(Op::Log, {base})), is_not_zero(base)};
  const auto* known = exponent.as<Constant>();
  if (known && known->real == 2) return {seed * (exponent * base)};
  if (known && known->real == 0) return {exponent};
  const Expr lower = known ? number_like(base, known->real - 1) : exponent - number_like(base, 1);
  return {seed * (exponent * operate(Op::Pow, {base, lower})),
          known ? std::nullopt : std::optional(is_not_zero(exponent))};
}

Expr slope_of_function(const Expr& result, const Expr& seed) {
  const Expr& x = result.as<Apply>()->operands[0];
  const Expr one = number_like(x, 1);
  switch (result.as<Apply>()->op) {
    case Op::Neg: return -seed;
    case Op::Exp: return seed * result;
    case Op::Expm1: return seed * operate(Op::Exp, {x});
    case Op::Log: return seed / x;
    case Op::Log1p: return seed / (one + x);
    case Op::Sqrt: return seed / (number_like(x, 2) * result);
    case Op::Tanh: return seed * ((one - result) * (one + result));
    case Op::Erf:
      return seed * (number_like(x, 2 * std::numbers::inv_sqrtpi) * operate(Op::Exp, {-(x * x)}));
    case Op::Sin: return seed * operate(Op::Cos, {x});
    case Op::Cos: return -(seed * operate(Op::Sin, {x}));
    default: internal_error("an operation has no slope");
  }
}

/// A value that goes unused has a seed of 0, which an infinite slope would turn into NaN. Testing
/// the seed alone would lose the slope in the seed, which a second derivative needs.
std::optional<Guard> unless_unused_and_singular(const Expr& result, const Expr& seed) {
  const auto& [op, operands] = *result.as<Apply>();
  if (op != Op::Sqrt && op != Op::Log && op != Op::Exp) return std::nullopt;
  const Expr& x = operands[0];
  const double last_finite = x.type() == Type::F32 ? 88 : 709;
  const Expr is_regular = op == Op::Exp ? operate(Op::Less, {x, number_like(x, last_finite)})
                                        : operate(Op::Greater, {x, number_like(x, 0)});
  return Guard{operate(Op::Or, {is_regular, is_not_zero(seed).condition})};
}

}  // namespace

Share share_of_operand(const Expr& result, std::size_t position, const Expr& seed) {
  const auto& [op, operands] = *result.as<Apply>();
  const Expr& a = operands.front();
  const Expr& b = operands.back();
  const bool is_first = position == 0;
  switch (op) {
    case Op::Add: return {seed};
    case Op::Sub: return {is_first ? seed : -seed};
    case Op::Mul: return {seed * (is_first ? b : a)};
    case Op::Div: return {is_first ? seed / b : -(seed / b * result)};
    case Op::Mod: return {is_first ? seed : -(seed * operate(Op::FloorDiv, {a, b}))};
    case Op::Pow: return share_of_power(result, position, seed);
    case Op::Atan2: return {(is_first ? seed * b : -(seed * a)) / ((a * a) + (b * b))};
    case Op::Select: return {seed, Guard{a, position == 1}};
    case Op::Max: return {seed, Guard{operate(Op::Less, {a, b}), !is_first}};
    case Op::Min: return {seed, Guard{operate(Op::Greater, {a, b}), !is_first}};
    case Op::Abs:
      return {operate(Op::Select, {operate(Op::Less, {a, number_like(a, 0)}), -seed, seed}),
              is_not_zero(a)};
    default: return {slope_of_function(result, seed), unless_unused_and_singular(result, seed)};
  }
}

}  // namespace dojo::grad
