#include "core/interpreter/scalar.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dojo {
namespace {

std::int64_t negate(std::int64_t a) { return wrapping_multiply(a, -1); }

std::int64_t integer_quotient(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return negate(a);
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return (a / b) - (rounded_up ? 1 : 0);
}

std::int64_t integer_remainder(std::int64_t a, std::int64_t b) {
  if (b == 0) return 0;
  return wrapping_add(a, negate(wrapping_multiply(integer_quotient(a, b), b)));
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) {
    if (base != 1 && base != -1) return 0;
    return exponent % 2 == 0 ? 1 : base;
  }
  std::int64_t result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 == 1) result = wrapping_multiply(result, base);
    base = wrapping_multiply(base, base);
  }
  return result;
}

std::int64_t shift(Op op, Type type, std::int64_t a, std::int64_t count) {
  const bool shifted_out = count < 0 || count >= std::int64_t{8} * byte_size(type);
  if (op == Op::ShiftLeft) return shifted_out ? 0 : a << count;
  return a >> (shifted_out ? 63 : count);
}

std::int64_t dot_halves(std::int64_t a, std::int64_t b) {
  return (wrap_integer(a, Type::I16) * wrap_integer(b, Type::I16)) + ((a >> 16) * (b >> 16));
}

std::int64_t apply_wide(Op op, Type type, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::Add: return wrapping_add(a, b);
    case Op::Sub: return wrapping_add(a, negate(b));
    case Op::Mul: return wrapping_multiply(a, b);
    case Op::FloorDiv: return integer_quotient(a, b);
    case Op::Mod: return integer_remainder(a, b);
    case Op::Pow: return integer_power(a, b);
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    case Op::Neg: return negate(a);
    case Op::Abs: return a < 0 ? negate(a) : a;
    case Op::BitAnd: return a & b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::BitNot: return ~a;
    case Op::ShiftLeft:
    case Op::ShiftRight: return shift(op, type, a, b);
    case Op::DotHalves: return dot_halves(a, b);
    default: internal_error("not an operation on integers");
  }
}

/// Has the divisor's sign, as in Python.
double real_remainder(double a, double b) {
  const double truncated = std::fmod(a, b);
  if (truncated == 0) return std::copysign(0.0, b);
  return (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

/// The floor of the exact quotient, which `floor(a / b)` is not: `1 // 0.1` is 9.
double real_quotient(double a, double b) {
  if (b == 0) return a / b;
  const double truncated = std::fmod(a, b);
  const bool rounded_up = truncated != 0 && (truncated < 0) != (b < 0);
  const double quotient = std::round((a - truncated) / b) - (rounded_up ? 1 : 0);
  return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

double apply_wide(Op op, double a, double b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::FloorDiv: return real_quotient(a, b);
    case Op::Mod: return real_remainder(a, b);
    case Op::Pow: return std::pow(a, b);
    case Op::Min: return a < b || std::isnan(a) ? a : b;
    case Op::Max: return a > b || std::isnan(a) ? a : b;
    case Op::Neg: return -a;
    case Op::Abs: return std::abs(a);
    case Op::Exp: return std::exp(a);
    case Op::Expm1: return std::expm1(a);
    case Op::Log: return std::log(a);
    case Op::Log1p: return std::log1p(a);
    case Op::Sqrt: return std::sqrt(a);
    case Op::Tanh: return std::tanh(a);
    case Op::Erf: return std::erf(a);
    case Op::Sin: return std::sin(a);
    case Op::Cos: return std::cos(a);
    case Op::Atan2: return std::atan2(a, b);
    case Op::Floor: return std::floor(a);
    case Op::Ceil: return std::ceil(a);
    case Op::Round: return std::nearbyint(a);
    default: internal_error("not an operation on floats");
  }
}

}  // namespace

std::int64_t apply_integer(Op op, Type type, std::int64_t a, std::int64_t b) {
  return wrap_integer(apply_wide(op, type, a, b), type);
}

double apply_real(Op op, Type type, double a, double b) {
  // An f64 has over twice the bits, so rounding twice gives what f32 arithmetic gives.
  const double result = apply_wide(op, a, b);
  return type == Type::F32 ? static_cast<float>(result) : result;
}

Op op_of(AtomKind kind) {
  switch (kind) {
    case AtomKind::Quotient: return Op::FloorDiv;
    case AtomKind::Remainder: return Op::Mod;
    case AtomKind::Min: return Op::Min;
    case AtomKind::Max: return Op::Max;
    default: internal_error("the atom is not an operation");
  }
}

std::int64_t trip_count(std::int64_t start, std::int64_t stop, std::int64_t step) {
  if (step > 0 ? start >= stop : start <= stop) return 0;
  const std::uint64_t distance = static_cast<std::uint64_t>(std::max(start, stop)) -
                                 static_cast<std::uint64_t>(std::min(start, stop));
  const std::uint64_t count = ((distance - 1) / static_cast<std::uint64_t>(std::abs(step))) + 1;
  constexpr std::uint64_t kMost = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::min(count, kMost));
}

}  // namespace dojo
