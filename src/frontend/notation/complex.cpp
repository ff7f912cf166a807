#include "frontend/notation/complex.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ir/spelling.h"

namespace dojo::notation {
namespace {

/// Beyond this, a whole power takes a logarithm.
constexpr int kMostMultipliedPower = 16;

/// A real value, with the operators of the formulas below. It drops the terms that are plainly 0
/// and moves signs outward, so that a product stays a plain product.
class Real {
 public:
  Real(Value value, Location location) : value_(std::move(value)), location_(location) {}

  const Value& value() const { return value_; }
  bool is_zero() const { return is_constant(value_.expr, 0); }
  Real constant(double number) const {
    return {{real_constant(number, Type::F64), true}, location_};
  }

  template <class... Others>
  Real apply(Op op, const Others&... others) const {
    return {operate_on(op, {value_, others.value_...}, location_), location_};
  }

  Real operator-() const {
    if (const Apply* negation = as_op(value_.expr, Op::Neg))
      return {{negation->operands[0], value_.weak}, location_};
    return apply(Op::Neg);
  }

  Real operator+(const Real& other) const {
    if (is_zero()) return other;
    if (other.is_zero()) return *this;
    if (other.is_negation()) return apply(Op::Sub, -other);
    return is_negation() ? other.apply(Op::Sub, -*this) : apply(Op::Add, other);
  }

  Real operator*(const Real& other) const {
    if (is_zero()) return *this;
    if (other.is_zero()) return other;
    if (is_negation()) return -(-*this * other);
    return other.is_negation() ? -(*this * -other) : apply(Op::Mul, other);
  }

  Real operator-(const Real& other) const { return *this + -other; }
  Real operator/(const Real& other) const { return apply(Op::Div, other); }
  Real operator/(double divisor) const { return *this / constant(divisor); }
  Real operator<(const Real& other) const { return apply(Op::Less, other); }
  Real operator<(double bound) const { return *this < constant(bound); }
  Real equals(double number) const { return apply(Op::Equal, constant(number)); }
  Real squared() const { return apply(Op::Pow, constant(2)); }
  Real choose(const Real& yes, const Real& no) const { return apply(Op::Select, yes, no); }

 private:
  bool is_negation() const { return as_op(value_.expr, Op::Neg) != nullptr; }

  Value value_;
  Location location_;
};

struct Parts {
  Real re;
  Real im;
};

// The sign of an imaginary part of 0 picks the side of a cut, as in sqrt(1 - z). So these two keep
// the zeros that decide it, as NumPy's arithmetic does.
Real exact_sum(const Real& a, const Real& b) {
  return a.is_zero() || b.is_zero() ? a.apply(Op::Add, b) : a + b;
}

Real exact_product(const Real& a, const Real& b) {
  return a.is_zero() != b.is_zero() ? a.apply(Op::Mul, b) : a * b;
}

Parts operator*(const Parts& a, const Parts& b) {
  return {(a.re * b.re) - (a.im * b.im),
          exact_sum(exact_product(a.re, b.im), exact_product(a.im, b.re))};
}

Parts choose(const Real& condition, const Parts& yes, const Parts& no) {
  return {condition.choose(yes.re, no.re), condition.choose(yes.im, no.im)};
}

/// Smith's way, which squares nothing.
Parts operator/(const Parts& a, const Parts& b) {
  if (b.im.is_zero()) return {a.re / b.re, exact_sum(a.im, -(a.re * (b.im / b.re))) / b.re};
  if (b.re.is_zero()) return {a.im / b.im, -a.re / b.im};
  const auto by_larger = [](const Parts& top, const Real& larger, const Real& smaller) {
    const Real ratio = smaller / larger;
    const Real scale = larger + (smaller * ratio);
    return Parts{(top.re + (top.im * ratio)) / scale, exact_sum(top.im, -(top.re * ratio)) / scale};
  };
  return choose(b.re.apply(Op::Abs) < b.im.apply(Op::Abs), by_larger({a.im, -a.re}, b.im, -b.re),
                by_larger(a, b.re, b.im));
}

/// The squares must neither overflow nor vanish. A constant scale adds nothing to the slopes.
Real magnitude(const Parts& z) {
  const bool is_single = z.re.value().expr.type() == Type::F32;
  const double far = is_single ? 0x1p50 : 0x1p500;
  const double step = is_single ? 0x1p90 : 0x1p600;
  const Real larger = z.re.apply(Op::Abs).apply(Op::Max, z.im.apply(Op::Abs));
  const Real scale =
      (larger.constant(far) < larger)
          .choose(larger.constant(1 / step),
                  (larger < 1 / far).choose(larger.constant(step), larger.constant(1)));
  return ((z.re * scale).squared() + (z.im * scale).squared()).apply(Op::Sqrt) / scale;
}

Real angle(const Parts& z) { return z.im.apply(Op::Atan2, z.re); }
Real is_origin(const Parts& z) { return z.re.equals(0).apply(Op::And, z.im.equals(0)); }

Parts exponential(const Parts& z) {
  const Parts phase{z.im.apply(Op::Cos), z.im.apply(Op::Sin)};
  if (z.re.is_zero()) return phase;
  return {phase.re * z.re.apply(Op::Exp), phase.im * z.re.apply(Op::Exp)};
}

Parts logarithm(const Parts& z) { return {magnitude(z).apply(Op::Log), angle(z)}; }

/// The sign of a zero picks the side of the cut.
Parts square_root(const Parts& z) {
  const Real is_left = z.re < 0;
  const Real larger = ((magnitude(z) / 2) + (is_left.choose(-z.re, z.re) / 2)).apply(Op::Sqrt);
  const Real smaller = is_origin(z).choose(z.im, z.im / larger / 2);
  const Real is_below = (z.im < 0).apply(Op::Or, z.im.constant(1) / z.im < 0);
  const Real sign = is_below.choose(z.im.constant(-1), z.im.constant(1));
  return choose(is_left, {sign * smaller, sign * larger}, {larger, smaller});
}

Real hyperbolic_sine(const Real& x) { return (x.apply(Op::Expm1) - (-x).apply(Op::Expm1)) / 2; }
Real hyperbolic_cosine(const Real& x) { return (x.apply(Op::Exp) + (-x).apply(Op::Exp)) / 2; }

Parts sine(const Parts& z) {
  return {z.re.apply(Op::Sin) * hyperbolic_cosine(z.im),
          z.re.apply(Op::Cos) * hyperbolic_sine(z.im)};
}

Parts cosine(const Parts& z) {
  return {z.re.apply(Op::Cos) * hyperbolic_cosine(z.im),
          -z.re.apply(Op::Sin) * hyperbolic_sine(z.im)};
}

Parts hyperbolic_tangent(const Parts& z) {
  const Real t = z.re.apply(Op::Tanh);
  const Real sin = z.im.apply(Op::Sin);
  const Real cos = z.im.apply(Op::Cos);
  const Real scale = cos.squared() + (t * sin).squared();
  return {t / scale, sin * cos / hyperbolic_cosine(z.re).squared() / scale};
}

Parts whole_power(const Parts& z, int exponent) {
  const Parts one{z.re.constant(1), z.re.constant(0)};
  if (exponent < 0) return one / whole_power(z, -exponent);
  if (exponent <= 1) return exponent == 0 ? one : z;
  const Parts half = whole_power(z, exponent / 2);
  const Parts square{half.re.squared() - half.im.squared(),
                     exact_product(z.re.constant(2) * half.re, half.im)};
  return exponent % 2 == 0 ? square : square * z;
}

Parts power(const Parts& base, const Parts& exponent) {
  const auto* constant = exponent.re.value().expr.as<Constant>();
  if (constant != nullptr && exponent.im.is_zero()) {
    const double number = constant->real;
    if (number == 0.5) return square_root(base);
    if (number == std::round(number) && std::abs(number) <= kMostMultipliedPower)
      return whole_power(base, static_cast<int>(number));
  }
  const Real zero = base.re.constant(0);
  const Real undefined = zero.constant(std::numeric_limits<double>::quiet_NaN());
  const Real of_origin =
      is_origin(exponent).choose(zero.constant(1), (zero < exponent.re).choose(zero, undefined));
  return choose(is_origin(base), {of_origin, zero}, exponential(exponent * logarithm(base)));
}

Parts complex_result(Op op, const Parts& a, const Parts& b, Location location) {
  switch (op) {
    case Op::Add: return {a.re + b.re, exact_sum(a.im, b.im)};
    case Op::Sub: return {a.re - b.re, exact_sum(a.im, -b.im)};
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Pow: return power(a, b);
    case Op::Neg: return {-a.re, -a.im};
    case Op::Exp: return exponential(a);
    case Op::Log: return logarithm(a);
    case Op::Sqrt: return square_root(a);
    case Op::Sin: return sine(a);
    case Op::Cos: return cosine(a);
    case Op::Tanh: return hyperbolic_tangent(a);
    default: break;
  }
  const Operator* spelling = operator_for(op);
  fail_at(location, "'{}' does not take complex numbers; take real(...) or abs(...) first",
          spelling != nullptr ? spelling->symbol : op_name(op));
}

std::optional<Real> real_result(Op op, const Parts& a, const Parts& b) {
  switch (op) {
    case Op::Abs: return magnitude(a);
    case Op::IsNan: return a.re.apply(op).apply(Op::Or, a.im.apply(op));
    case Op::Equal: return a.re.apply(op, b.re).apply(Op::And, a.im.apply(op, b.im));
    case Op::NotEqual: return a.re.apply(op, b.re).apply(Op::Or, a.im.apply(op, b.im));
    default: return std::nullopt;
  }
}

/// A value of the float type in which the values meet.
Value meeting_type(const std::vector<Value>& values, Location location) {
  Value met{real_constant(1, Type::F64), true};
  for (const Value& value : values) {
    const Value like{integer_constant(1, value.expr.type()), value.weak};
    met = operate_on(Op::Mul, {met, like}, location);
  }
  return met;
}

Value like(const Value& type, const Value& value, Location location) {
  return {assigned(value, type.expr.type(), "", location), type.weak};
}

Parts parts_like(const Value& type, const Number& number, Location location) {
  const Value imaginary = number.imaginary.value_or(Value{real_constant(0, Type::F64), true});
  return {{like(type, number.real, location), location},
          {like(type, imaginary, location), location}};
}

Number number_like(const Value& type, const Parts& parts, Location location) {
  return {like(type, parts.re.value(), location), like(type, parts.im.value(), location)};
}

Real sum_by_terms(const std::vector<Range>& ranges, const Value& term, Location location) {
  const auto is_product = [](const Expr& part) {
    const Apply* negation = as_op(part, Op::Neg);
    return as_op(negation != nullptr ? negation->operands[0] : part, Op::Mul) != nullptr;
  };
  const auto* apply = term.expr.as<Apply>();
  const auto is_zero = [](const Expr& part) { return is_constant(part, 0); };
  // A sum has no use for the zeros that only carry a sign.
  if (as_op(term.expr, Op::Mul) && std::ranges::any_of(apply->operands, is_zero))
    return Real(term, location).constant(0);
  const auto sum_of = [&](std::size_t operand) {
    return sum_by_terms(ranges, {apply->operands[operand], term.weak}, location);
  };
  if (as_op(term.expr, Op::Neg)) return -sum_of(0);
  const bool joins = as_op(term.expr, Op::Add) || as_op(term.expr, Op::Sub);
  if (joins && std::ranges::all_of(apply->operands, is_product))
    return apply->op == Op::Add ? sum_of(0) + sum_of(1) : sum_of(0) - sum_of(1);
  return {reduce_over(Reduction::Sum, ranges, term), location};
}

}  // namespace

Number complex_number(const Value& real, const Value& imaginary, Location location) {
  const Value type = meeting_type({real, imaginary}, location);
  return {like(type, real, location), like(type, imaginary, location)};
}

Number as_complex(const Number& number, Location location) {
  if (number.imaginary) return number;
  return complex_number(number.real, {real_constant(0, Type::F64), true}, location);
}

Number operate_on_complex(Op op, const std::vector<Number>& operands, Location location) {
  const bool selects = op == Op::Select;
  const Number& first = operands[selects ? 1 : 0];
  const Value type = meeting_type({first.real, operands.back().real}, location);
  const Parts a = parts_like(type, first, location);
  const Parts b = parts_like(type, operands.back(), location);
  if (selects) {
    if (operands[0].imaginary)
      fail_at(location, "a condition cannot be complex; compare it with 0");
    return number_like(type, choose({operands[0].real, location}, a, b), location);
  }
  if (const std::optional<Real> real = real_result(op, a, b)) return {real->value()};
  return number_like(type, complex_result(op, a, b, location), location);
}

const std::vector<std::string>& part_function_names() {
  static const std::vector<std::string> kNames{"real", "imag", "conj", "angle"};
  return kNames;
}

Number apply_part_function(const std::string& name, const Number& number, Location location) {
  if (name == "real" || (name == "conj" && !number.imaginary)) return {number.real};
  if (name == "imag") {
    const Value zero{integer_constant(0, number.real.expr.type()), number.real.weak};
    return {number.imaginary.value_or(zero)};
  }
  const Parts parts = parts_like(meeting_type({number.real}, location), number, location);
  if (name == "angle") return {angle(parts).value()};
  return {number.real, (-parts.im).value()};
}

Number complex_sum(const std::vector<Range>& ranges, const Number& term, Location location) {
  const Parts sums{sum_by_terms(ranges, term.real, location),
                   sum_by_terms(ranges, *term.imaginary, location)};
  return number_like(term.real, sums, location);
}

}  // namespace dojo::notation
