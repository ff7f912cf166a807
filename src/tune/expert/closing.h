#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Turns loops of products, one for each row, into whole products that can reuse their operands.
/// Leaves the loops that are `kept`, with all inside them. Returns whether it closed any.
bool close_loops_of_products(Player& player, const Names& kept);

/// The same for loops of any reductions, such as a pooling's.
void close_loops_of_reductions(Player& player);

}  // namespace dojo::expert
