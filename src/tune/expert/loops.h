#pragma once

#include "tune/expert/shape.h"

namespace dojo::expert {

/// Orders, tiles and marks one nest for a single core. Panels may be packed as far out as the
/// enclosing loops `shared`, if any are given.
void schedule_nest(Player& player, const std::string& top, Words shared = {});

/// Sets a shape's marks, on loops that are already in order.
void mark_shape(Player& player, const Shape& shape);

}  // namespace dojo::expert
