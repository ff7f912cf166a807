#pragma once

#include "expert/shape.h"

namespace dojo::expert {

/// Orders, tiles and marks one nest for a single core. Panels may be packed as far out as the
/// enclosing loop `shared`, if one is given.
void schedule_nest(Player& player, const std::string& top, const std::string& shared = {});

/// Sets a shape's marks, on loops that are already in order.
void mark_shape(Player& player, const Shape& shape);

}  // namespace dojo::expert
