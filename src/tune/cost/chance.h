// How often a side of an `if` is taken.
#pragma once

#include "tune/cost/region.h"

namespace dojo::cost {

/// The share of its parent's steps in which this side runs. Data is taken to be finite, and a loop
/// that only a test of computed values sets off is taken to repair a rare case.
double share_of_steps(const Region& side, const Sizes& values, const Outline& outline);

}  // namespace dojo::cost
