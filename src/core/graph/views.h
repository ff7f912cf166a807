// Finding an element again after its array has been given another shape.
#pragma once

#include "core/graph/terms.h"

namespace dojo::graph {

/// The subscripts in `to` of the element at `subscripts` in `from`, if they need no division.
std::optional<Indices> reshaped_subscripts(const Indices& subscripts, const Indices& from,
                                           const Indices& to, const Facts& facts);

struct Viewed {
  Indices shape;
  Indices subscripts;
};

/// The same element, in a shape with no dimension of 1, and with one for each index where that can
/// be done: `x[64 * h + d]` of `[768]` becomes `x[h, d]` of `[12, 64]`.
Viewed plainest_view(const Viewed& element, const Facts& facts);

}  // namespace dojo::graph
