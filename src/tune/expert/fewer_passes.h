// Saving whole passes over an array, while the statements are still whole.
#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Joins each element-wise update to the write before it. Returns whether any was joined.
bool absorb_earlier_writes(Player& player);

/// Drops the copies of temporaries to results.
void compute_in_results(Player& player);

/// Computes half of each large product of a matrix with its own transpose.
void mirror_symmetric_products(Player& player);

}  // namespace dojo::expert
