#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Marks, in each nest with enough work, the outermost loop that keeps all threads about as busy.
void share_among_threads(Player& player);

}  // namespace dojo::expert
