// What it costs to bring cache lines to the core.
#pragma once

#include "tune/cost/reference.h"

namespace dojo::cost {

using References = std::map<const Region*, std::vector<Reference>>;

/// Cycles in one call.
struct Transfers {
  /// For lines that the statements wait for, and for those that their prefetches ask for.
  double demanded = 0;
  double prefetched = 0;
  /// How much of the two keeps main memory busy.
  double in_memory = 0;
};

/// For each region, the transfers that its own statements set off. Calls are taken to follow one
/// another, so arrays that fit a cache are found there.
std::map<const Region*, Transfers> predict_traffic(const Outline& outline,
                                                   const References& references,
                                                   const Target& target);

}  // namespace dojo::cost
