#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "dojo/type.h"

namespace dojo {

std::string_view type_name(Type type);
std::optional<Type> type_named(std::string_view name);
int bit_size(Type type);
/// 1 for a type of 4 bits too.
int byte_size(Type type);
/// Whether two elements share a byte.
inline bool is_nibble(Type type) { return type == Type::I4 || type == Type::U4; }
/// Of an array whose `byte_size` times its count is `unpacked`.
template <class Number>
Number packed_bytes(Type type, Number unpacked) {
  return is_nibble(type) ? (unpacked / 2) + (unpacked % 2) : unpacked;
}
/// The type that files and NumPy hold its elements in, one at a time.
Type unpacked_type(Type type);
/// The type that an element has once loaded: Bool, I32, U32, I64, F32 or F64.
Type compute_type(Type type);
bool is_float(Type type);
/// A Program has no such elements: see Parameter::is_complex.
inline bool is_complex(Type type) { return type == Type::C64 || type == Type::C128; }
/// Of a complex type's two parts. For any other type, itself.
inline Type part_type(Type type) {
  if (!is_complex(type)) return type;
  return type == Type::C64 ? Type::F32 : Type::F64;
}
/// The least complex type whose parts hold a float of this type. For an integer, C128.
inline Type complex_type(Type type) {
  return compute_type(part_type(type)) == Type::F32 ? Type::C64 : Type::C128;
}
/// False for Bool.
bool is_integer(Type type);

/// The least and greatest value of an integer type or of Bool.
std::int64_t lowest_integer(Type type);
std::int64_t highest_integer(Type type);
/// The value of the integer type that equals `value` modulo the type's range.
std::int64_t wrap_integer(std::int64_t value, Type type);

}  // namespace dojo
