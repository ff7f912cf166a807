// A large image that is copied with its border would pass through memory twice. So the copy is made
// for a band of rows at a time, just before the window slides over those.
#pragma once

#include "tune/expert/stencils.h"

namespace dojo::expert {

void border_in_bands(Player& player, Frame& frame);

}  // namespace dojo::expert
