#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// All the expert's moves for a GPU.
void play_for_gpu(Player& player);

/// Makes kernels of the nests that have no marks, and are inside none that is bound.
void bind_unmarked_nests(Player& player, const Block& block);

}  // namespace dojo::expert
