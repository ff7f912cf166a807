// Each formula is in an order that overflows only if the slope itself does.
#include "core/grad/rules.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace dojo::grad {
namespace {

Expr operator+(const Expr& a, const Expr& b) { return operate(Op::Add, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return operate(Op::Sub, {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return operate(Op::Div, {a, b}); }

Expr operator-(const Expr& a) {
  if (const Apply* quotient = as_op(a, Op::Div)) {
    return -quotient->operands[0] / quotient->operands[1];
  }
  const Apply* negated = as_op(a, Op::Neg);
  return negated ? negated->operands[0] : operate(Op::Neg, {a});
}

Expr operator*(const Expr& a, const Expr& b) {
  if (is_constant(a, 1)) return b;
  return is_constant(b, 1) ? a : operate(Op::Mul, {a, b});
}

Expr number_like(const Expr& other, double value) { return real_constant(value, other.type()); }
Expr square_of(const Expr& value) { return operate(Op::Pow, {value, number_like(value, 2)}); }
Expr is_negative(const Expr& value) { return operate(Op::Less, {value, number_like(value, 0)}); }

Guard differs_from(const Expr& value, double number) {
  return {operate(Op::NotEqual, {value, number_like(value, number)})};
}

bool is_surely_finite(const Expr& value) {
  if (const auto* constant = value.as<Constant>()) return std::isfinite(constant->real);
  if (const auto* conversion = value.as<Cast>()) return !is_float(conversion->operand.type());
  const Apply* choice = as_op(value, Op::Select);
  return choice && is_surely_finite(choice->operands[1]) && is_surely_finite(choice->operands[2]);
}

/// The shares of one operation's operands.
class Rules {
 public:
  Rules(const Expr& result, Expr seed)
      : result_(result),
        op_(result.as<Apply>()->op),
        a_(result.as<Apply>()->operands.front()),
        b_(result.as<Apply>()->operands.back()),
        seed_(std::move(seed)) {}

  Share share(std::size_t position) const {
    const bool is_first = position == 0;
    switch (op_) {
      case Op::Add: return {seed_};
      case Op::Sub: return {is_first ? seed_ : -seed_};
      case Op::Mul: return times(is_first ? b_ : a_);
      case Op::Div: return is_first ? over(b_) : of_divisor();
      case Op::Mod: return is_first ? Share{seed_} : times(-operate(Op::FloorDiv, {a_, b_}));
      case Op::Pow: return is_first ? of_base() : of_exponent();
      case Op::Atan2: return of_coordinate(is_first ? b_ : -a_);
      case Op::Select: return {seed_, Guard{a_, position == 1}};
      case Op::Max: return of_extreme(is_first ? Op::Less : Op::Greater);
      case Op::Min: return of_extreme(is_first ? Op::Greater : Op::Less);
      default: return of_argument();
    }
  }

 private:
  Expr number(double value) const { return number_like(result_, value); }

  /// A seed that comes from `log(u)` or `1 / u` is a quotient by `u`, which is about as large as
  /// the slopes of its own parts. So each of those is divided first.
  Expr scaled(const Expr& factor) const {
    const Apply* quotient = as_op(seed_, Op::Div);
    const auto is_result = [&](const Expr& part) { return part == result_; };
    if (!quotient || !any_expr(quotient->operands[1], is_result)) return seed_ * factor;
    const Expr& dividend = quotient->operands[0];
    const Expr& divisor = quotient->operands[1];
    return factor.as<Constant>() ? dividend * factor / divisor : dividend * (factor / divisor);
  }

  Share times(const Expr& factor, std::optional<Guard> guard = std::nullopt) const {
    const bool may_be_zero = !factor.as<Constant>() || is_constant(factor, 0);
    return {scaled(factor), std::move(guard), may_be_zero ? std::optional(factor) : std::nullopt,
            !is_surely_finite(factor)};
  }

  Share over(const Expr& divisor) const {
    const bool is_regular = divisor.as<Constant>() && std::abs(divisor.as<Constant>()->real) > 0;
    return {.seed = seed_ / divisor, .may_be_nan = !is_regular};
  }

  Share times_over(const Expr& factor, const Expr& divisor) const {
    return {scaled(factor) / divisor, std::nullopt, factor, true};
  }

  Share of_divisor() const {
    Share share = times_over(result_, b_);
    share.seed = -share.seed;
    return share;
  }

  /// `a ** 0` is flat in `a`, though the usual formula gives NaN at 0.
  Share of_base() const {
    const auto* known = b_.as<Constant>();
    if (!known) return times(b_ * operate(Op::Pow, {a_, b_ - number(1)}), differs_from(b_, 0));
    if (known->real == 0) return {b_};
    if (known->real < 0) return times_over(b_ * result_, a_);
    if (known->real == 2) return times(b_ * a_);
    return times(b_ * operate(Op::Pow, {a_, number(known->real - 1)}));
  }

  /// And so is `0 ** b` in `b`.
  Share of_exponent() const { return times(result_ * operate(Op::Log, {a_}), differs_from(a_, 0)); }

  /// `other / (a * a + b * b)`, in units of the larger coordinate.
  Share of_coordinate(const Expr& other) const {
    const Expr unit = operate(Op::Max, {operate(Op::Abs, {a_}), operate(Op::Abs, {b_})});
    Share share = times_over(other / unit / (square_of(a_ / unit) + square_of(b_ / unit)), unit);
    share.guard = differs_from(unit, std::numeric_limits<double>::infinity());
    return share;
  }

  /// The two sides of a tie get half each.
  Share of_extreme(Op loses) const {
    const Expr part = operate(Op::Select, {operate(Op::Equal, {a_, b_}), number(0.5), number(1)});
    return {seed_ * part, Guard{operate(loses, {a_, b_}), false}};
  }

  Share of_argument() const {
    switch (op_) {
      case Op::Neg: return {-seed_};
      case Op::Abs:
        return {seed_ * operate(Op::Select, {is_negative(a_), number(-1), number(1)}),
                differs_from(a_, 0)};
      case Op::Exp: return times(result_);
      case Op::Expm1: return times(operate(Op::Exp, {a_}));
      case Op::Log: return over(a_);
      case Op::Log1p: return over(number(1) + a_);
      case Op::Sqrt: return over(number(2) * result_);
      case Op::Tanh: return times((number(1) - result_) * (number(1) + result_));
      case Op::Erf:
        return times(number(2 * std::numbers::inv_sqrtpi) * operate(Op::Exp, {-square_of(a_)}));
      case Op::Sin: return times(operate(Op::Cos, {a_}));
      case Op::Cos: return times(-operate(Op::Sin, {a_}));
      default: internal_error("an operation has no slope");
    }
  }

  Expr result_;
  Op op_;
  Expr a_;
  Expr b_;
  Expr seed_;
};

}  // namespace

Share share_of_operand(const Expr& result, std::size_t position, const Expr& seed) {
  return Rules(result, seed).share(position);
}

}  // namespace dojo::grad
