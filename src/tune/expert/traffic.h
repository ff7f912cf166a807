#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// For arrays too large for the caches: streams results past them, and prefetches what a loop
/// that is busy computing will want next.
void manage_traffic(Player& player);

}  // namespace dojo::expert
