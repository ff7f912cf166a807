// What it costs to bring cache lines to the core.
#pragma once

#include "cost/reference.h"

namespace dojo::cost {

using References = std::map<const Region*, std::vector<Reference>>;

/// Cycles in one call, by where the lines come from.
struct Transfers {
  double from_caches = 0;
  double from_memory = 0;
  /// Waiting for the first lines of rows that no prefetcher foresaw.
  double stalls = 0;
};

/// For each region, the transfers that its own statements set off. Calls are taken to follow one
/// another, so arrays that fit a cache are found there.
std::map<const Region*, Transfers> predict_traffic(const Outline& outline,
                                                   const References& references,
                                                   const Target& target);

}  // namespace dojo::cost
