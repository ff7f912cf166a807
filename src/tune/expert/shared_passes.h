#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Takes the scheduled nests that each pass through one large array in order, such as the sums of
/// its rows and of its columns, together: a block at a time, while that is in cache.
void share_passes(Player& player);

}  // namespace dojo::expert
