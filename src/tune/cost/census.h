#pragma once

#include "tune/cost/region.h"

namespace dojo::cost {

/// Never negative, and a guess if the bounds are read from data.
std::int64_t likely_extent(const Range& range, const Sizes& values);

/// Counts how often each region runs, and in which tiles: whole groups, and the tails that
/// lowering would write.
void take_census(Outline& outline, const Sizes& sizes);

}  // namespace dojo::cost
