#include "core/graph/functions.h"

#include <cmath>
#include <numbers>

namespace dojo::graph {

namespace {

Expr with_sign_of(const Expr& x, const Expr& size) { return choose(less(x, 0), -size, size); }

Expr other_side(const Expr& x) { return sqrt_of((1 - x) * (1 + x)); }

}  // namespace

Expr truncated_quotient(const Expr& a, const Expr& b) {
  if (is_float(a.type())) return a / b;
  const Expr down = binary(Op::FloorDiv, a, b);
  const Expr is_exact = equal(binary(Op::Mod, a, b), 0);
  const Expr is_positive = both(at_most(0, a), at_most(0, b));
  return choose(either(is_positive, either(is_exact, at_most(0, down))), down, down + 1);
}

Expr truncated_remainder(const Expr& a, const Expr& b) {
  if (!is_float(a.type())) return a - (truncated_quotient(a, b) * b);
  const Expr size = binary(Op::Mod, abs_of(a), abs_of(b));
  return choose(equal(a, 0), a * (size + 1), choose(less(a, 0), -size, size));
}

Expr sinh_of(const Expr& x) {
  // Squaring last keeps results near the largest float from overflowing early.
  const Expr root = exp_of(abs_of(x) * 0.5);
  const Expr small = (unary(Op::Expm1, x) - unary(Op::Expm1, -x)) * 0.5;
  return choose(less(abs_of(x), 20), small, with_sign_of(x, root * 0.5 * root));
}

Expr cosh_of(const Expr& x) {
  const Expr root = exp_of(abs_of(x) * 0.5);
  return (root * 0.5 * root) + (0.5 / root / root);
}

Expr asinh_of(const Expr& x) {
  const Expr size = abs_of(x);
  const Expr small = unary(Op::Log1p, size + (x * x / (1 + sqrt_of((x * x) + 1))));
  return with_sign_of(x, choose(less(size, 1e9), small, log_of(size) + std::numbers::ln2));
}

Expr acosh_of(const Expr& x) {
  const Expr small = unary(Op::Log1p, x - 1 + (sqrt_of(x - 1) * sqrt_of(x + 1)));
  return choose(less(x, 1e9), small, log_of(x) + std::numbers::ln2);
}

Expr log_add_exp(const Expr& a, const Expr& b) {
  // Equal infinities have no difference.
  const Expr gap = choose(equal(a, b), 0, -abs_of(a - b));
  return maximum(a, b) + unary(Op::Log1p, exp_of(gap));
}

Expr tan_of(const Expr& x) { return unary(Op::Sin, x) / unary(Op::Cos, x); }
Expr asin_of(const Expr& x) { return binary(Op::Atan2, x, other_side(x)); }
Expr acos_of(const Expr& x) { return binary(Op::Atan2, other_side(x), x); }
Expr atan_of(const Expr& x) { return binary(Op::Atan2, x, 1); }
Expr atanh_of(const Expr& x) { return (unary(Op::Log1p, x) - unary(Op::Log1p, -x)) * 0.5; }

Expr exact_gelu(const Expr& x) {
  return 0.5 * x * (1 + unary(Op::Erf, x * (1 / std::numbers::sqrt2)));
}

Expr tanh_gelu(const Expr& x) {
  const double slope = std::sqrt(2 / std::numbers::pi);
  return 0.5 * x * (1 + unary(Op::Tanh, x * (slope + (x * x * (slope * 0.044715)))));
}

}  // namespace dojo::graph
