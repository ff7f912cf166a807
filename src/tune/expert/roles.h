#pragma once

#include "tune/expert/shape.h"

namespace dojo::expert {

/// The loops of a contraction, by the part that they play.
struct Roles {
  /// Free loops that move the panels, then those that do not.
  std::vector<const Nest*> outer;
  std::vector<const Nest*> reusing;
  const Nest* vector = nullptr;
  /// The loops over blocks of the sum, then those within a block.
  std::vector<const Nest*> blocks;
  std::vector<const Nest*> terms;
  /// What the panels hold for one term in one lane.
  double panel_bytes = 0;
  bool panels_are_windows = true;
  bool panels_are_constant = true;
  bool has_quantised_weights = false;
};

Roles roles_of(const Nest& nest, const Shape& shape);

}  // namespace dojo::expert
