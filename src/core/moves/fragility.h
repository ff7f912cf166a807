// Where a tiny error in a value makes a large one in a result.
#pragma once

#include "core/ir/program.h"

namespace dojo {

/// Whether the value, wherever it stands in the block, goes on to a root, a logarithm, a divisor,
/// a test of equality or a truncation. Those tell 0 from -1e-9, or 3 from 2.9999998.
bool feeds_fragile_operation(const Block& block, const Expr& value);

}  // namespace dojo
