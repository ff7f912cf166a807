// What the statements of a region cost the core, with all their data in the first cache.
#pragma once

#include "tune/cost/reference.h"

namespace dojo::cost {

/// Cycles in one call, for the region's own statements and its loop's control.
double core_cycles(const Region& region, const std::vector<Reference>& references,
                   const Outline& outline, const Target& target);

}  // namespace dojo::cost
