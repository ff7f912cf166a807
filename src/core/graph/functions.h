// Functions of one element that several front ends have, in terms of those that the IR has.
#pragma once

#include <limits>

#include "core/graph/terms.h"

namespace dojo::graph {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline Expr exp_of(const Expr& x) { return unary(Op::Exp, x); }
inline Expr log_of(const Expr& x) { return unary(Op::Log, x); }
inline Expr sqrt_of(const Expr& x) { return unary(Op::Sqrt, x); }
inline Expr abs_of(const Expr& x) { return unary(Op::Abs, x); }
inline Expr floor_of(const Expr& x) { return unary(Op::Floor, x); }
inline Expr towards_zero(const Expr& x) {
  return choose(less(x, 0), unary(Op::Ceil, x), floor_of(x));
}
inline Expr sigmoid_of(const Expr& x) { return 1 / (1 + exp_of(-x)); }
inline Expr softplus_of(const Expr& x) {
  return maximum(x, 0) + unary(Op::Log1p, exp_of(-abs_of(x)));
}
/// A Bool as 0 or 1, so that it can be compared and added; any other value as it is.
inline Expr as_number(const Expr& x) { return x.type() == Type::Bool ? cast(Type::I32, x) : x; }

Expr tan_of(const Expr& x);
Expr asin_of(const Expr& x);
Expr acos_of(const Expr& x);
Expr atan_of(const Expr& x);
Expr sinh_of(const Expr& x);
Expr cosh_of(const Expr& x);
Expr asinh_of(const Expr& x);
Expr acosh_of(const Expr& x);
Expr atanh_of(const Expr& x);
Expr exact_gelu(const Expr& x);
Expr tanh_gelu(const Expr& x);
Expr log_add_exp(const Expr& a, const Expr& b);
/// Of integers, it rounds towards zero.
Expr truncated_quotient(const Expr& a, const Expr& b);
/// It has the dividend's sign.
Expr truncated_remainder(const Expr& a, const Expr& b);

}  // namespace dojo::graph
