#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Opens an array statement. If it has too few results to keep a GPU busy, its reductions are cut
/// in blocks, which one nest takes all at once and a second then joins.
void open_for_gpu(Player& player, const std::string& statement);

}  // namespace dojo::expert
