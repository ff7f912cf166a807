// How many steps of a stencil to take in one pass over memory, and on what part of the grid.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tune/expert/grid.h"

namespace dojo::expert {

struct TimeTiles {
  std::int64_t steps = 1;
  /// The axis that is cut in bands. Without one, a single front crosses the whole grid.
  std::optional<std::size_t> band_axis;
  std::int64_t band_size = 0;
  /// The steps follow each other closely along the first axis, so that only a few rows are live.
  bool has_front = true;
  /// The rows that one step of the front takes before the next step does.
  std::int64_t stride = 1;
  /// Threads share the bands.
  bool is_shared = false;
};

/// For a loop of steps over the grid. Nothing if whole sweeps are best.
std::optional<TimeTiles> plan_time_tiles(const Player& player, const Grid& grid,
                                         const std::string& time);

}  // namespace dojo::expert
