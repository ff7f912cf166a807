#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Where masks are costly, gives the edges of a long vector loop loops of their own, so that its
/// middle tests nothing.
void partition_edges(Player& player);

}  // namespace dojo::expert
