// Recognises norms, whose slope at 0 is 0 though that of a root is infinite there.
#pragma once

#include "core/analysis/uses.h"

namespace dojo::grad {

class Norms {
 public:
  Norms(const Block& body, Names active);

  /// For a root of what cannot be negative, as a sum of squares cannot: that it is not 0.
  std::optional<Guard> guard_of_root(const Expr& value) const;

 private:
  bool is_nonnegative(const Expr& value, bool is_summed = false) const;
  bool is_quadratic(const Expr& product, bool is_summed) const;
  /// The active buffers that the value is computed from, directly or not.
  Names sources_of(const Expr& value) const;

  Names active_;
  std::multimap<std::string, Expr> values_;
  Names nonnegative_;
};

}  // namespace dojo::grad
