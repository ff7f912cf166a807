#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Lets each register tile fetch, while it computes, the arguments' elements that come next.
void fetch_during_tiles(Player& player);

}  // namespace dojo::expert
