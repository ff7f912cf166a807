// Lets a search overrule the model's pick of a shape.
#pragma once

#include "tune/expert/shape.h"

namespace dojo::expert {

/// The shape that was chosen for the nest, or else the model's best.
Shape expected_shape(const Player& player, const Nest& nest);
/// The same, and it records the decision with the runners-up.
Shape choose_shape(const Player& player, const Nest& nest);

}  // namespace dojo::expert
