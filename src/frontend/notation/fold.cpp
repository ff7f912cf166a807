#include "frontend/notation/fold.h"

#include <algorithm>
#include <cmath>

namespace dojo::notation {
namespace {

constexpr std::int64_t kIntegerBits = 64;

class IntegerFolder {
 public:
  explicit IntegerFolder(Location location) : location_(location) {}

  std::optional<std::int64_t> operator()(Op op, std::int64_t a, std::int64_t b) const {
    switch (op) {
      case Op::Add: return add(a, b);
      case Op::Sub: return subtract(a, b);
      case Op::Mul: return multiply(a, b);
      case Op::Neg: return subtract(0, a);
      case Op::Abs: return a < 0 ? subtract(0, a) : a;
      case Op::Pow: return power(a, b);
      case Op::BitAnd: return a & b;
      case Op::BitOr: return a | b;
      case Op::BitXor: return a ^ b;
      case Op::BitNot: return ~a;
      case Op::ShiftLeft: return multiply(a, power(2, shift(b)));
      case Op::ShiftRight: return a >> shift(b);
      default: return std::nullopt;  // The builders fold `//`, `%`, `min` and `max`.
    }
  }

 private:
  [[noreturn]] void overflow() const {
    fail_at(location_, "this constant does not fit i64; write one operand as a float");
  }

  std::int64_t add(std::int64_t a, std::int64_t b) const {
    if (__builtin_add_overflow(a, b, &a)) overflow();
    return a;
  }

  std::int64_t subtract(std::int64_t a, std::int64_t b) const {
    if (__builtin_sub_overflow(a, b, &a)) overflow();
    return a;
  }

  std::int64_t multiply(std::int64_t a, std::int64_t b) const {
    if (__builtin_mul_overflow(a, b, &a)) overflow();
    return a;
  }

  std::int64_t power(std::int64_t base, std::int64_t exponent) const {
    if (exponent <= 1) return exponent == 1 ? base : 1;
    const std::int64_t root = power(base, exponent / 2);
    return multiply(multiply(root, root), power(base, exponent % 2));
  }

  std::int64_t shift(std::int64_t count) const {
    if (count < 0 || count >= kIntegerBits) {
      fail_at(location_, "a shift is by 0 to {} bits, not {}", kIntegerBits - 1, count);
    }
    return count;
  }

  Location location_;
};

/// `//` and `%` are left to the program, whose rules for them live elsewhere.
std::optional<double> fold_reals(Op op, double a, double b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return a / b;
    case Op::Pow: return std::pow(a, b);
    case Op::Min: return std::isnan(b) ? b : std::min(a, b);
    case Op::Max: return std::isnan(b) ? b : std::max(a, b);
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
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Expr> fold(Op op, const std::vector<Expr>& operands, Location location) {
  const auto* a = operands.front().as<Constant>();
  const auto* b = operands.back().as<Constant>();
  if (a == nullptr || b == nullptr) return std::nullopt;
  const Type type = operands.front().type();
  if (type == Type::F64) {
    if (const auto real = fold_reals(op, a->real, b->real)) return real_constant(*real, type);
  } else if (type == Type::I64) {
    const auto integer = IntegerFolder(location)(op, a->integer, b->integer);
    if (integer) return integer_constant(*integer, type);
  }
  return std::nullopt;
}

}  // namespace dojo::notation
