#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Schedules each statement whose sum has bounds that are read from data, and are the same for a
/// run of outputs: a product with a block-sparse matrix. That run goes in the lanes.
void tile_block_products(Player& player);

}  // namespace dojo::expert
