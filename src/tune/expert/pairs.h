#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Takes the products of small integers two terms at a time, where the target can.
void pair_short_products(Player& player);

}  // namespace dojo::expert
