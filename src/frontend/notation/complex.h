// Arithmetic on complex numbers, as real arithmetic on their parts.
#pragma once

#include <string>
#include <vector>

#include "frontend/notation/typing.h"

namespace dojo::notation {

/// Brings the parts to one float type.
Number complex_number(const Value& real, const Value& imaginary, Location location);
/// A real number gets an imaginary part of 0.
Number as_complex(const Number& number, Location location);

/// Some operand is complex.
Number operate_on_complex(Op op, const std::vector<Number>& operands, Location location);

/// `real`, `imag`, `conj` and `angle`.
const std::vector<std::string>& part_function_names();
Number apply_part_function(const std::string& name, const Number& number, Location location);

/// A sum of products becomes four real ones, each of which can be tiled as a matrix product is.
Number complex_sum(const std::vector<Range>& ranges, const Number& term, Location location);

}  // namespace dojo::notation
