#pragma once

#include <cstdint>

namespace dojo {

/// The type of an array's elements. I4 and U4 are two to a byte, the low half first. A complex
/// element is its real part and then its imaginary part.
enum class Type : std::uint8_t {
  // clang-format off
  Bool, I8, U8, I16, U16, I32, U32, I64, F16, BF16, F32, F64, I4, U4, C64, C128,
  // clang-format on
};

}  // namespace dojo
