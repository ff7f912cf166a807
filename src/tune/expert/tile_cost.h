#pragma once

#include "tune/expert/shape.h"

namespace dojo::expert {

/// What the nest would take in this shape; infinity if its tile does not fit the registers.
double estimate_cycles(const Nest& nest, const Shape& shape, const Target& target);

}  // namespace dojo::expert
