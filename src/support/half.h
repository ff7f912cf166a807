// The two 16-bit float formats, and rounding to any of the float types.
#pragma once

#include <cstdint>

#include "support/type.h"

namespace dojo {

float from_f16(std::uint16_t bits);
float from_bf16(std::uint16_t bits);

// These round once, to nearest with ties to even, and overflow to infinity.
std::uint16_t to_f16(double value);
std::uint16_t to_bf16(double value);
double round_to_type(double value, Type type);

}  // namespace dojo
