#pragma once

#include <cstdint>

namespace dojo {

/// The type of an array's elements.
enum class Type : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, F16, BF16, F32, F64 };

}  // namespace dojo
