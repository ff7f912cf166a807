// Bounds on what depends on sizes that are found in the data.
#pragma once

#include <vector>

#include "core/ir/execution_plan.h"

namespace dojo {

bool depends_on_found(const Names& variables, const std::vector<FoundSize>& found);

/// The most that an extent can be, in terms of open sizes, and never negative. One that depends on
/// no found size stays as it is.
Index largest_extent(const Index& extent, const std::vector<FoundSize>& found);

/// Adds each found size, at its bound.
Sizes with_largest(Sizes open, const std::vector<FoundSize>& found);

}  // namespace dojo
