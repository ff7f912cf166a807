#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// The statements that give the blocks of one variance their statistics.
struct BlockStatistics {
  std::string sums;
  std::string pivots;
  std::string drifts;
  std::string squares;
};

/// Takes in blocks each variance whose terms would have left the caches before their second pass.
std::vector<BlockStatistics> split_variances(Player& player);

/// Once those statements are open, makes each block go through all of them in turn.
void join_block_passes(Player& player, const std::vector<BlockStatistics>& variances);

}  // namespace dojo::expert
