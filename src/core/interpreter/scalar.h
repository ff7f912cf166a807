// What each operation means, on one value at a time.
#pragma once

#include <cstdint>

#include "core/ir/expr.h"

namespace dojo {

/// Arithmetic and bit operations in an integer compute type. A unary operation ignores `b`.
std::int64_t apply_integer(Op op, Type type, std::int64_t a, std::int64_t b);

/// Arithmetic and functions in F32 or F64, rounded to the type. A unary operation ignores `b`.
double apply_real(Op op, Type type, double a, double b);

template <class T>
bool apply_comparison(Op op, T a, T b) {
  switch (op) {
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Equal: return a == b;
    default: return a != b;
  }
}

inline std::int64_t wrapping_add(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

inline std::int64_t wrapping_multiply(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

/// The operation of an atom that is neither a Variable nor Data.
Op op_of(AtomKind kind);

/// The number of values in `start..stop step step`.
std::int64_t trip_count(std::int64_t start, std::int64_t stop, std::int64_t step);

}  // namespace dojo
