#include "core/interpreter/reference/estimate.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/interpreter/scalar.h"
#include "support/array.h"
#include "support/half.h"

namespace dojo::reference {
namespace {

/// The 4 ULP that functions promise, and one for the reference's own.
constexpr double kFunctionRoundings = 5;
constexpr double kDivisionRoundings = 1.5;

double in_f64(Op op, double a, double b = 0) { return apply_real(op, Type::F64, a, b); }

/// The greater distance from `value` to the two ends; unknown if either is NaN.
double reach(double value, double one_end, double other_end) {
  if (std::isnan(one_end) || std::isnan(other_end)) return kUnknown;
  return std::max(std::abs(one_end - value), std::abs(other_end - value));
}

double distance(std::int64_t a, std::int64_t b) {
  return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) -
                             static_cast<std::uint64_t>(std::min(a, b)));
}

double distance(Type type, const Estimate& a, const Estimate& b) {
  if (!is_float(type)) return distance(a.integer, b.integer);
  return a.real == b.real ? 0 : std::abs(a.real - b.real);
}

bool may_be_zero(const Estimate& a) { return std::abs(a.real) <= a.error; }

// The errors of the four basic operations. They have no branches, so loops over them vectorise.

/// Scales with the operands rather than the result, as a chain of additions may be regrouped.
double sum_error(const Estimate& a, const Estimate& b, const Precision& precision) {
  return a.error + b.error + (precision.epsilon * (std::abs(a.real) + std::abs(b.real)));
}

/// A matrix unit takes such a factor for 0.
bool is_subnormal_bf16(double value, const Precision& precision) {
  constexpr double kStepsInOne = 0x1p133;
  return std::abs(value) < precision.tiny && value * kStepsInOne == std::trunc(value * kStepsInOne);
}

double product_error(const Estimate& a, const Estimate& b, const Precision& precision) {
  const double inherited = ((std::abs(a.real) + a.error) * b.error) + (std::abs(b.real) * a.error);
  const bool may_vanish =
      is_subnormal_bf16(a.real, precision) || is_subnormal_bf16(b.real, precision);
  return inherited + ((may_vanish ? 1 : precision.epsilon) * std::abs(a.real * b.real)) +
         precision.tiny;
}

double quotient_error(const Estimate& a, const Estimate& b, const Precision& precision) {
  const double size = std::abs(a.real / b.real);
  const double margin = std::abs(b.real) - b.error;
  const double least_divisor = (margin + std::abs(margin)) / 2;  // The margin, or 0 if negative.
  const double inherited = (a.error + (size * b.error)) / least_divisor;
  return inherited + (kDivisionRoundings * precision.epsilon * size) + precision.tiny;
}

double monotonic_error(Op op, const Estimate& a, double value) {
  if (a.is_exact()) return 0;
  // The commonest case is worth saving two calls for.
  if (op == Op::Exp && a.error < 1) return value * a.error * (1 + a.error);
  return reach(value, in_f64(op, a.real - a.error), in_f64(op, a.real + a.error));
}

double power_error(const Estimate& a, const Estimate& b, double value) {
  if (a.is_exact() && b.is_exact()) return 0;
  const double low = std::abs(a.real) - a.error;
  const double high = std::abs(a.real) + a.error;
  if (b.is_exact() && b.real == std::floor(b.real)) {
    if (b.real < 0 && low <= 0) return kUnknown;
    return std::abs(std::pow(b.real < 0 ? low : high, b.real) - std::abs(value));
  }
  if (a.real <= a.error) return kUnknown;
  const double least = b.real - b.error;
  const double most = b.real + b.error;
  return std::max(reach(value, std::pow(low, least), std::pow(low, most)),
                  reach(value, std::pow(high, least), std::pow(high, most)));
}

double angle_error(const Estimate& y, const Estimate& x) {
  const double shift = y.error + x.error;
  const double radius = std::hypot(y.real, x.real);
  const bool on_the_cut = may_be_zero(y) && x.real <= x.error;
  return on_the_cut || shift > radius / 2 ? kUnknown : 2 * shift / radius;
}

double floor_division_error(Op op, const Estimate& a, const Estimate& b,
                            const Precision& precision) {
  const Estimate quotient{.real = a.real / b.real, .error = quotient_error(a, b, precision)};
  const double whole = in_f64(Op::FloorDiv, a.real, b.real);
  const double slip = monotonic_error(Op::Floor, quotient, whole);
  if (op == Op::FloorDiv) return slip;
  return slip == 0 ? sum_error(a, b, precision) + (std::abs(whole) * b.error) : kUnknown;
}

double real_error(Op op, const Estimate& a, const Estimate& b, double value,
                  const Precision& precision) {
  const double rounding = precision.epsilon * std::abs(value);
  const double of_function = (kFunctionRoundings * rounding) + precision.tiny;
  switch (op) {
    case Op::Add:
    case Op::Sub: return sum_error(a, b, precision);
    case Op::Mul: return product_error(a, b, precision);
    case Op::Div: return quotient_error(a, b, precision);
    case Op::FloorDiv:
    case Op::Mod: return floor_division_error(op, a, b, precision);
    // A whole power may be multiplied out.
    case Op::Pow: return power_error(a, b, value) + of_function + (std::abs(b.real) * rounding);
    case Op::Neg:
    case Op::Abs: return a.error;
    case Op::Floor:
    case Op::Ceil:
    case Op::Round: return monotonic_error(op, a, value);
    case Op::Sin:
    case Op::Cos: return a.error + (precision.epsilon * std::abs(a.real)) + of_function;
    case Op::Atan2: return angle_error(a, b) + of_function;
    default: return monotonic_error(op, a, value) + of_function;
  }
}

Estimate with_infinite_operand(Op op, const Estimate& a, const Estimate& b, double value,
                               const Precision& precision) {
  const bool sign_in_doubt =
      (op == Op::Mul && may_be_zero(a)) || ((op == Op::Mul || op == Op::Div) && may_be_zero(b));
  const bool has_special_cases =
      op == Op::Pow || op == Op::Atan2 || op == Op::FloorDiv || op == Op::Mod;
  if (sign_in_doubt || has_special_cases) return Estimate::unknown();
  if (std::isinf(value)) return {.real = value};
  return precision.bounded(value, kFunctionRoundings * precision.epsilon * std::abs(value));
}

Estimate apply_to_reals(Op op, Type type, const Estimate& a, const Estimate& b) {
  const Precision precision = Precision::of(type);
  const double value = in_f64(op, a.real, b.real);
  if (std::isinf(a.real) || std::isinf(b.real)) {
    return with_infinite_operand(op, a, b, value, precision);
  }
  return precision.bounded(value, real_error(op, a, b, value, precision));
}

/// Unknown if some value within the error would have wrapped.
Estimate bounded_integer(std::int64_t value, double error, Type type) {
  const double room =
      std::min(distance(value, lowest_integer(type)), distance(value, highest_integer(type)));
  return error <= room ? Estimate{.integer = value, .error = error} : Estimate::unknown();
}

Estimate apply_to_integers(Op op, Type type, const Estimate& a, const Estimate& b) {
  const std::int64_t value = apply_integer(op, type, a.integer, b.integer);
  if (a.is_exact() && b.is_exact()) return {.integer = value};
  switch (op) {
    case Op::Add:
    case Op::Sub: return bounded_integer(value, a.error + b.error, type);
    case Op::Neg:
    case Op::Abs: return bounded_integer(value, a.error, type);
    case Op::Mul: {
      const double of_b = (distance(a.integer, 0) + a.error) * b.error;
      return bounded_integer(value, of_b + (distance(b.integer, 0) * a.error), type);
    }
    default: return Estimate::unknown();
  }
}

Estimate compare(Op op, Type type, const Estimate& a, const Estimate& b) {
  const bool truth = is_float(type) ? apply_comparison(op, a.real, b.real)
                                    : apply_comparison(op, a.integer, b.integer);
  const double slack = a.error + b.error;
  const bool in_doubt = slack > 0 && distance(type, a, b) <= slack;
  return {.integer = truth ? 1 : 0, .error = in_doubt ? 1.0 : 0.0};
}

Estimate extreme(Op op, Type type, const Estimate& a, const Estimate& b) {
  const Estimate first_wins = compare(op == Op::Max ? Op::Greater : Op::Less, type, a, b);
  Estimate winner = first_wins.integer != 0 ? a : b;
  if (!first_wins.is_exact()) winner.error = std::max(a.error, b.error);
  return winner;
}

Estimate round_real(const Estimate& value, Type to) {
  const double low = round_to_type(value.real - value.error, to);
  const double high = round_to_type(value.real + value.error, to);
  if (low == high) return {.real = low};
  const double middle = round_to_type(value.real, to);
  return Precision::of(compute_type(to)).bounded(middle, reach(middle, low, high));
}

Estimate truncate_real(const Estimate& value, Type to) {
  const std::int64_t middle = saturate_integer(value.real, to);
  const std::int64_t low = saturate_integer(value.real - value.error, to);
  const std::int64_t high = saturate_integer(value.real + value.error, to);
  return {.integer = middle, .error = std::max(distance(middle, low), distance(middle, high))};
}

/// Returns false if some lane needs the care that Precision::bounded() takes.
template <class Formula>
bool apply_quickly(const Run& a, const Run& b, int count, Run& __restrict out, double largest,
                   Formula formula) {
  // Adding this to a magnitude's bits sets the top one just if it is too large or NaN. Unlike a
  // comparison, that vectorises on every target.
  constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;
  const std::uint64_t headroom = kTopBit - std::bit_cast<std::uint64_t>(largest);
  std::uint64_t flags = 0;
  for (int lane = 0; lane < count; ++lane) {
    const Estimate result = formula(a.get(lane), b.get(lane));
    out.real[lane] = result.real;
    out.error[lane] = result.error;
    const double magnitude = std::abs(std::abs(result.real) + result.error);
    flags |= std::bit_cast<std::uint64_t>(magnitude) + headroom;
  }
  return (flags & kTopBit) == 0;
}

bool apply_quickly(Op op, Precision precision, const Run& a, const Run& b, int count, Run& out) {
  const auto with = [&](auto formula) {
    return apply_quickly(a, b, count, out, precision.largest, formula);
  };
  switch (op) {
    case Op::Add:
      return with([=](const Estimate& x, const Estimate& y) {
        return Estimate{.real = x.real + y.real, .error = sum_error(x, y, precision)};
      });
    case Op::Sub:
      return with([=](const Estimate& x, const Estimate& y) {
        return Estimate{.real = x.real - y.real, .error = sum_error(x, y, precision)};
      });
    case Op::Mul:
      return with([=](const Estimate& x, const Estimate& y) {
        return Estimate{.real = x.real * y.real, .error = product_error(x, y, precision)};
      });
    case Op::Div:
      return with([=](const Estimate& x, const Estimate& y) {
        return Estimate{.real = x.real / y.real, .error = quotient_error(x, y, precision)};
      });
    default: return false;
  }
}

}  // namespace

Estimate Precision::bounded(double value, double error) const {
  if (std::abs(value) + error <= largest) return {.real = value, .error = error};
  return Estimate::unknown();
}

Estimate apply(Op op, Type type, const Estimate& a, const Estimate& b) {
  const bool unknown = a.is_unknown() || b.is_unknown();
  if (op == Op::IsNan) return {.error = unknown ? 1.0 : 0.0};
  if (is_comparison(op)) return compare(op, type, a, b);
  if (unknown) return Estimate::unknown();
  if (op == Op::Min || op == Op::Max) return extreme(op, type, a, b);
  return is_float(type) ? apply_to_reals(op, type, a, b) : apply_to_integers(op, type, a, b);
}

Estimate convert(const Estimate& value, Type from, Type to) {
  if (from == to) return value;
  if (to == Type::Bool) return compare(Op::NotEqual, from, value, {});
  if (value.is_unknown()) return value;
  if (is_float(from)) {
    if (to == Type::F64) return value;
    return is_float(to) ? round_real(value, to) : truncate_real(value, to);
  }
  if (!is_float(to)) return bounded_integer(wrap_integer(value.integer, to), value.error, to);
  // A large integer is rounded on its way to f64 already.
  const Estimate real{.real = static_cast<double>(value.integer), .error = value.error};
  const double slack = std::abs(real.real) > 0x1p53 ? std::abs(real.real) * 0x1p-52 : 0;
  const Estimate wide{.real = real.real, .error = real.error + slack};
  return to == Type::F64 ? wide : round_real(round_real(wide, Type::F32), to);
}

Estimate join(Type type, const Estimate& a, const Estimate& b) {
  Estimate both = a;
  both.error = std::max(a.error, distance(type, a, b) + b.error);
  return both.is_unknown() ? Estimate::unknown() : both;
}

void apply(Op op, Type type, const Run& a, const Run& b, int count, Run& out) {
  if (is_float(type) && apply_quickly(op, Precision::of(type), a, b, count, out)) return;
  for (int lane = 0; lane < count; ++lane) {
    out.set(lane, apply(op, type, a.get(lane), b.get(lane)));
  }
}

int lane_cost(Op op, Type type) {
  if (!is_float(type)) return 8;
  switch (op) {
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return 1;
    case Op::Div: return 2;
    case Op::Exp: return 20;
    case Op::FloorDiv:
    case Op::Mod:
    case Op::Pow: return 60;
    default: return op > Op::Exp ? 40 : 10;
  }
}

}  // namespace dojo::reference
