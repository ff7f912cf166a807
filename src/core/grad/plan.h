#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/index.h"

namespace dojo::grad {

/// The steps between a loop's checkpoints, at each level from the coarsest.
using Strides = std::vector<std::int64_t>;

/// The tests by which a seed of 0 gives 0, even against a slope that is not finite.
enum class Guards : std::uint8_t { Kept, Dropped };

/// What each `while` may keep: the values of some steps, and some checkpoints.
struct WhileRoom {
  double bytes = 256 << 20;
  /// At which that holds. Any other size is guessed.
  Sizes sizes;
};

/// Where a gradient gives time for memory. With nothing in it, all that is needed is kept.
struct Plan {
  /// The temporaries that the backward pass computes again.
  Names remade;
  /// By the names of loops at the top of the program.
  std::map<std::string, Strides> checkpoints;
  Guards guards = Guards::Kept;
};

}  // namespace dojo::grad
