#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// Offers `winograd` for each sliding filter that it may speed up. No rule plays it: its error is
/// bounded only against a whole tile, so it is left to a search that has measured the gain.
void transform_filters(Player& player);

}  // namespace dojo::expert
