// The elements of a view, in terms of the Program's buffers.
#pragma once

#include <vector>

#include "frontend/notation/scope.h"
#include "frontend/notation/typing.h"

namespace dojo::notation {

enum class Part : std::uint8_t { Real, Imaginary };

Access element_of(const View& view, const std::vector<Index>& subscripts, Location location,
                  Part part = Part::Real);
Number load_element(const View& view, const std::vector<Index>& subscripts, Location location);

/// What is left once its first subscript is given.
View at_first(View view, const Index& subscript);

/// Whether the value may read that part of some element of a complex view.
bool reads_part(const Expr& value, const View& view, Part part);

}  // namespace dojo::notation
