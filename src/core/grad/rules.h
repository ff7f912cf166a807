// The slope of each operation.
#pragma once

#include "core/analysis/uses.h"

namespace dojo::grad {

/// What one operand gets of the seed of an operation's result: `seed` where `guard` holds, and
/// nothing elsewhere.
struct Share {
  Expr seed;
  std::optional<Guard> guard;
  /// Where this is 0, the operand has no effect on the result.
  std::optional<Expr> factor;
  /// A seed of 0 may have become NaN.
  bool may_be_nan = false;
};

Share share_of_operand(const Expr& result, std::size_t position, const Expr& seed);

}  // namespace dojo::grad
