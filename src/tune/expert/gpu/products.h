#pragma once

#include "tune/expert/gpu/kinds.h"

namespace dojo::expert {

/// Gives each block a tile of the result, whose operands pass through shared memory, and each
/// thread a tile of that in its registers. Throws a Refusal.
void schedule_product(Player& player, const Nest& nest, const Product& product);

}  // namespace dojo::expert
