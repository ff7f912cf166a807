// A pass that only streams results leaves the arithmetic idle, and one that only computes leaves
// memory idle. So one row's results are stored during a pass over the next row.
#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

struct Overlap {
  /// The loop whose iterations overlap.
  std::string rows;
  /// The assignment that streams, and the one whose loop it joins.
  std::string store;
  std::string host;
};

/// The overlaps that are legal and chosen. Nothing is played yet.
std::vector<Overlap> plan_overlaps(const Player& player);

/// Throws a Refusal.
void play_overlap(Player& player, const Overlap& overlap);

}  // namespace dojo::expert
