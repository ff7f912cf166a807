// Writing values as one would in the notation. Operands that do not suit are the user's Error.
#pragma once

#include <optional>
#include <vector>

#include "core/moves/build.h"

namespace dojo::graph {

/// A shape, or the subscripts of one element.
using Indices = std::vector<Index>;

/// An expression, or a number that takes the type of the expression that it meets.
class Operand {
 public:
  Operand(Expr value) : value_(std::move(value)) {}  // NOLINT(*-explicit-*)
  Operand(double number) : number_(number) {}        // NOLINT(*-explicit-*)

  std::optional<Type> type() const;
  Expr as(Type type) const;

 private:
  std::optional<Expr> value_;
  double number_ = 0;
};

/// An integer type takes the nearest value that it has.
Expr number(double value, Type type);
Expr truth(bool value);
Expr unary(Op op, const Expr& operand);
Expr binary(Op op, const Operand& a, const Operand& b);
Expr choose(const Expr& condition, const Operand& yes, const Operand& no);
/// A size or subscript as a value of another type.
Expr counted(const Index& index, Type type);

inline Expr operator+(const Operand& a, const Operand& b) { return binary(Op::Add, a, b); }
inline Expr operator-(const Operand& a, const Operand& b) { return binary(Op::Sub, a, b); }
inline Expr operator*(const Operand& a, const Operand& b) { return binary(Op::Mul, a, b); }
inline Expr operator/(const Operand& a, const Operand& b) { return binary(Op::Div, a, b); }
inline Expr operator-(const Expr& a) { return unary(Op::Neg, a); }
inline Expr minimum(const Operand& a, const Operand& b) { return binary(Op::Min, a, b); }
inline Expr maximum(const Operand& a, const Operand& b) { return binary(Op::Max, a, b); }
inline Expr less(const Operand& a, const Operand& b) { return binary(Op::Less, a, b); }
inline Expr at_most(const Operand& a, const Operand& b) { return binary(Op::LessEqual, a, b); }
inline Expr equal(const Operand& a, const Operand& b) { return binary(Op::Equal, a, b); }
inline Expr both(const Expr& a, const Expr& b) { return binary(Op::And, a, b); }
inline Expr either(const Expr& a, const Expr& b) { return binary(Op::Or, a, b); }
inline Expr clamped(const Expr& value, const Operand& low, const Operand& high) {
  return minimum(maximum(value, low), high);
}

inline Expr below(const Index& a, const Index& b) { return less(index_value(a), index_value(b)); }
inline Expr not_above(const Index& a, const Index& b) {
  return at_most(index_value(a), index_value(b));
}
inline Expr same(const Index& a, const Index& b) { return equal(index_value(a), index_value(b)); }
/// `0 <= index < extent`.
inline Expr within(const Index& index, const Index& extent) {
  return both(not_above(0, index), below(index, extent));
}

Index product_of(const Indices& shape);
/// The indices of the ranges.
Indices indices_of(const std::vector<Range>& ranges);
/// `[N, 3]`.
std::string shape_text(const Indices& shape);

}  // namespace dojo::graph
