#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Opens every array statement. Neighbours that pass rows or planes to each other come to share
/// the loops over those, so that what they pass stays in cache.
void open_in_groups(Player& player);

/// Lets reductions take their terms in the loops that compute them, and shrinks every temporary.
void tighten_fused_loops(Player& player);

}  // namespace dojo::expert
