#pragma once

#include "expert/player.h"

namespace dojo::expert {

/// Turns loops of products, one for each row, into whole products that can reuse their operands.
/// Returns whether there were any.
bool close_loops_of_products(Player& player);

}  // namespace dojo::expert
