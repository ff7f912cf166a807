// The instructions that a region's statements come to, before they are copied for a tile.
#pragma once

#include <algorithm>

#include "tune/cost/reference.h"

namespace dojo::cost {

/// A bit for each of a region's loops, the outermost lowest.
using LoopSet = std::uint64_t;

/// Loops deeper than there are bits share the last.
inline LoopSet loop_at(std::size_t depth) { return LoopSet{1} << std::min<std::size_t>(depth, 63); }

/// Instructions of which a tile needs one copy for each value of the loops in `varies`.
struct Instructions {
  LoopSet varies = 0;
  double arithmetic = 0;
  double loads = 0;
  double stores = 0;
  /// On integer registers: addresses, tests and branches.
  double control = 0;
};

/// A value that each step takes from the one before.
struct Chain {
  LoopSet varies = 0;
  /// The loops whose copies all add to it, one after another.
  LoopSet queued = 0;
  double latency = 0;
  /// The steps from its start to its end.
  double length = 0;
  bool in_register = false;
  /// It has lanes, which are joined when the vector loop ends.
  bool is_joined = false;
};

struct Body {
  std::vector<Instructions> instructions;
  std::map<std::string, Chain> chains;
  /// Loads that interleaved copies share.
  std::vector<LoopSet> shared_loads;
};

Body body_of(const Region& region, const std::vector<Reference>& references, const Outline& outline,
             const Target& target);

}  // namespace dojo::cost
