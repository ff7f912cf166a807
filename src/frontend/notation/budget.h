#pragma once

#include <cstddef>

#include "core/ir/expr.h"

namespace dojo::notation {

/// Counts what a file grows into as its calls are inlined and its sizes multiplied out, and fails
/// before the work is done if that would pass a limit.
class Budget {
 public:
  void count_statement(Location location);
  void count_operations(std::size_t count, Location location);

  /// Counts one more copy of the index, with `values` put for its variables.
  Index copy(const Index& index, Location location, const Substitution& values = {});
  /// Counts the polynomial that the integer value multiplies out to, and gives it.
  Index expand(const Expr& value, Location location);
  /// Counts the polynomial that the builders would make of the operation, if any.
  void count_arithmetic(Op op, const Expr& a, const Expr& b, Location location);

 private:
  void count_polynomial(double size, Location location);

  std::size_t statements_ = 0;
  std::size_t operations_ = 0;
};

}  // namespace dojo::notation
