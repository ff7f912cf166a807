// Values with a bound on how far any legal evaluation of them may stray.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "core/ir/expr.h"

namespace dojo::reference {

/// The error of a value about which nothing can be said.
constexpr double kUnknown = std::numeric_limits<double>::infinity();

/// `real` for a float type, otherwise `integer`. A right library's value is within `error` of it.
/// `real` is never NaN, which counts as unknown, and is infinite only with an error of 0.
struct Estimate {
  double real = 0;
  std::int64_t integer = 0;
  double error = 0;

  static Estimate unknown() { return {.error = kUnknown}; }
  bool is_unknown() const { return error == kUnknown; }
  bool is_exact() const { return error == 0; }
};

constexpr int kLanes = 256;

/// Estimates of several elements, computed together so that they share the cost of dispatch.
struct Run {
  std::array<double, kLanes> real{};
  std::array<std::int64_t, kLanes> integer{};
  std::array<double, kLanes> error{};

  Estimate get(int lane) const { return {real[lane], integer[lane], error[lane]}; }
  void set(int lane, const Estimate& value) {
    real[lane] = value.real;
    integer[lane] = value.integer;
    error[lane] = value.error;
  }
};

/// What the arithmetic of F32 or F64 may do to a value.
struct Precision {
  /// The relative error of one operation. It is two roundings, which leaves room for a folded
  /// scale or a reciprocal; in F64 it is four, as the reference rounds as much as the library.
  double epsilon;
  /// The absolute error of a result that underflows.
  double tiny;
  /// Beyond this a value may have overflowed.
  double largest;

  static Precision of(Type type) {
    if (type == Type::F32) return {0x1p-23, 0x1p-126, std::numeric_limits<float>::max()};
    // Sums square their terms, so F64 is tracked only where squares do not underflow.
    return {0x1p-51, 0x1p-500, std::numeric_limits<double>::max()};
  }
  /// The estimate itself, or unknown if it is NaN or may have overflowed.
  Estimate bounded(double value, double error) const;
};

/// Any operation but And, Or, Not and Select, on operands of type `type`.
Estimate apply(Op op, Type type, const Estimate& a, const Estimate& b);
Estimate convert(const Estimate& value, Type from, Type to);
/// An estimate that covers both.
Estimate join(Type type, const Estimate& a, const Estimate& b);

/// The same as apply() on each of the first `count` lanes. `out` is neither operand.
void apply(Op op, Type type, const Run& a, const Run& b, int count, Run& out);
/// Roughly the nanoseconds that the above takes for a lane.
int lane_cost(Op op, Type type);

}  // namespace dojo::reference
