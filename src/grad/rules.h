// The slope of each operation.
#pragma once

#include "analysis/uses.h"

namespace dojo::grad {

/// What one operand gets of the seed of an operation's result: `seed` where `guard` holds, and
/// nothing elsewhere.
struct Share {
  Expr seed;
  std::optional<Guard> guard;
};

Share share_of_operand(const Expr& result, std::size_t position, const Expr& seed);

}  // namespace dojo::grad
