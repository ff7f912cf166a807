#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Marks, in each nest with enough work, the outermost loop that keeps all threads about as busy.
void share_among_threads(Player& player);

/// Marks this loop, with partial results for what its iterations accumulate. False if it cannot.
bool run_in_parallel(Player& player, const std::string& name);

}  // namespace dojo::expert
