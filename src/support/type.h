#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "dojo/type.h"

namespace dojo {

std::string_view type_name(Type type);
std::optional<Type> type_named(std::string_view name);
int bit_size(Type type);
int byte_size(Type type);
bool is_float(Type type);
/// False for Bool.
bool is_integer(Type type);

/// The type that an element has once loaded: Bool, I32, U32, I64, F32 or F64.
Type compute_type(Type type);

/// The least and greatest value of an integer type or of Bool.
std::int64_t lowest_integer(Type type);
std::int64_t highest_integer(Type type);
/// The value of the integer type that equals `value` modulo the type's range.
std::int64_t wrap_integer(std::int64_t value, Type type);

}  // namespace dojo
