#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// The loops that only decide in which order a stencil's rows are computed.
struct Frame {
  Names loops;
  /// Those of them that threads are to share.
  Names shared;
};

/// Opens each loop of steps over a grid, and each chain of stencils, and tiles it so that a row is
/// used again while it is in a cache.
Frame tile_stencils(Player& player);

/// As schedule_nest(), but it keeps to what is inside the frame.
void schedule_within(Player& player, const std::string& top, const Frame& frame);

}  // namespace dojo::expert
