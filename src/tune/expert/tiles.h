// Register tiles for a matrix unit that has tile registers of its own.
#pragma once

#include "tune/expert/shape.h"

namespace dojo::expert {

/// The shapes, with their costs, in which such a unit can do the nest's sum.
std::vector<Shape> shapes_on_tiles(const Nest& nest, int lanes, const Target& target);

}  // namespace dojo::expert
