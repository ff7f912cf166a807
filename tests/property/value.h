// Expressions as text, each with a bound on what rounding and reordering can do to it.
//
// Inputs are small whole numbers, so most float arithmetic is exact in any order. Only exact values
// are compared, rounded or cast to integers, since there a tiny error could become a large one.
#pragma once

#include <cstdint>
#include <string>

#include "support/type.h"

namespace dojo::property {

struct Estimate {
  /// No finite value is larger in magnitude.
  double bound = 0;
  /// How far a right result can be from the true one. If 0, finite values are whole numbers.
  double error = 0;
  /// Never NaN or infinite.
  bool finite = true;
  /// It may be a constant under some condition, and a move may drop a product with such a zero.
  bool masked = false;

  bool is_exact() const { return error == 0; }
};

struct Value {
  std::string text;
  /// A compute type.
  Type type = Type::F32;
  Estimate estimate;
};

/// The magnitude to which values are brought back before they outgrow exact arithmetic.
constexpr int kTame = 7;

/// The most by which one operation in the type can err, relative to its result.
double rounding(Type type);

/// Covers both.
Estimate either(const Estimate& a, const Estimate& b);
Estimate added(const Estimate& a, const Estimate& b, Type type);
/// An infinity must not meet an inexact value, whose sign may be in doubt, nor a masked one.
bool can_multiply(const Estimate& a, const Estimate& b);
Estimate multiplied(const Estimate& a, const Estimate& b, Type type);
/// The divisor is at least 1.
Estimate divided(const Estimate& a, const Estimate& b, Type type);
Estimate summed(const Estimate& term, std::int64_t count, Type type);
/// After a function whose slope is below 2 and whose values stay within `bound`.
Estimate smoothed(const Estimate& a, double bound, Type type);
/// After conversion to any type.
Estimate stored(const Estimate& a, Type type);

}  // namespace dojo::property
