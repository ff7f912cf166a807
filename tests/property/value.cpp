#include "property/value.h"

#include <algorithm>

namespace dojo::property {
namespace {

/// Whole numbers up to this are exact in every float compute type.
constexpr double kExactLimit = 1 << 24;
constexpr double kLargestHalf = 65504;

/// Adds the error of `count` roundings, where there are any.
Estimate rounded(Estimate estimate, double count, Type type) {
  if (!is_float(type)) return stored(estimate, type);
  if (!estimate.is_exact() || estimate.bound > kExactLimit) {
    estimate.error += count * rounding(type) * (estimate.bound + estimate.error);
  }
  return estimate;
}

}  // namespace

double rounding(Type type) {
  switch (type) {
    case Type::F64: return 0x1p-52;
    case Type::F16: return 0x1p-10;
    case Type::BF16: return 0x1p-7;
    default: return 0x1p-23;
  }
}

Estimate either(const Estimate& a, const Estimate& b) {
  return {std::max(a.bound, b.bound), std::max(a.error, b.error), a.finite && b.finite,
          a.masked || b.masked};
}

Estimate added(const Estimate& a, const Estimate& b, Type type) {
  return rounded({a.bound + b.bound, a.error + b.error, a.finite && b.finite, a.masked || b.masked},
                 1, type);
}

bool can_multiply(const Estimate& a, const Estimate& b) {
  const auto is_firm = [](const Estimate& factor) { return factor.is_exact() && !factor.masked; };
  return (a.finite || is_firm(b)) && (b.finite || is_firm(a));
}

Estimate multiplied(const Estimate& a, const Estimate& b, Type type) {
  const double error = a.error * b.bound + b.error * a.bound + a.error * b.error;
  return rounded({a.bound * b.bound, error, a.finite && b.finite, a.masked || b.masked}, 1, type);
}

Estimate divided(const Estimate& a, const Estimate& b, Type type) {
  const double error = a.error + a.bound * b.error + 2 * rounding(type) * (a.bound + 1);
  return {a.bound, error, a.finite && b.finite, a.masked || b.masked};
}

Estimate summed(const Estimate& term, std::int64_t count, Type type) {
  const auto terms = static_cast<double>(std::max<std::int64_t>(count, 1));
  return rounded({term.bound * terms, term.error * terms, term.finite}, terms, type);
}

Estimate smoothed(const Estimate& a, double bound, Type type) {
  constexpr double kUnitsInLastPlace = 6;
  return {bound, 2 * a.error + kUnitsInLastPlace * rounding(type) * bound, a.finite, a.masked};
}

Estimate stored(const Estimate& a, Type type) {
  if (!is_float(type)) {
    // A negative value wraps to a large one in an unsigned type.
    const double range = static_cast<double>(highest_integer(type)) + 1;
    return {lowest_integer(type) == 0 ? range : std::min(a.bound, range), 0, true, a.masked};
  }
  Estimate result = a;
  // A whole number rounds to a whole number, and always to the same one.
  result.bound *= 1 + rounding(type);
  if (!a.is_exact()) result.error += rounding(type) * (a.bound + a.error + 1);
  if (type == Type::F16 && result.bound > kLargestHalf) result.finite = false;
  return result;
}

}  // namespace dojo::property
