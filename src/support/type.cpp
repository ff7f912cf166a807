#include "support/type.h"

#include <array>
#include <limits>

namespace dojo {
namespace {

enum class TypeKind : std::uint8_t { Bool, Signed, Unsigned, Float, Complex };

struct Traits {
  Type type;
  std::string_view name;
  TypeKind kind;
  /// As it is stored.
  int bits;
  Type computed_as;
};

constexpr std::array<Traits, 16> kTraits{{
    {Type::Bool, "bool", TypeKind::Bool, 8, Type::Bool},
    {Type::I8, "i8", TypeKind::Signed, 8, Type::I32},
    {Type::U8, "u8", TypeKind::Unsigned, 8, Type::I32},
    {Type::I16, "i16", TypeKind::Signed, 16, Type::I32},
    {Type::U16, "u16", TypeKind::Unsigned, 16, Type::I32},
    {Type::I32, "i32", TypeKind::Signed, 32, Type::I32},
    {Type::U32, "u32", TypeKind::Unsigned, 32, Type::U32},
    {Type::I64, "i64", TypeKind::Signed, 64, Type::I64},
    {Type::F16, "f16", TypeKind::Float, 16, Type::F32},
    {Type::BF16, "bf16", TypeKind::Float, 16, Type::F32},
    {Type::F32, "f32", TypeKind::Float, 32, Type::F32},
    {Type::F64, "f64", TypeKind::Float, 64, Type::F64},
    {Type::I4, "i4", TypeKind::Signed, 4, Type::I32},
    {Type::U4, "u4", TypeKind::Unsigned, 4, Type::I32},
    {Type::C64, "c64", TypeKind::Complex, 64, Type::C64},
    {Type::C128, "c128", TypeKind::Complex, 128, Type::C128},
}};

const Traits& traits(Type type) { return kTraits[static_cast<std::size_t>(type)]; }

bool is_unsigned(Type type) { return traits(type).kind == TypeKind::Unsigned; }

}  // namespace

std::string_view type_name(Type type) { return traits(type).name; }

std::optional<Type> type_named(std::string_view name) {
  for (const Traits& entry : kTraits) {
    if (entry.name == name) return entry.type;
  }
  return std::nullopt;
}

int bit_size(Type type) { return traits(type).bits; }
int byte_size(Type type) { return (bit_size(type) + 7) / 8; }
bool is_float(Type type) { return traits(type).kind == TypeKind::Float; }
bool is_integer(Type type) { return traits(type).kind == TypeKind::Signed || is_unsigned(type); }
Type compute_type(Type type) { return traits(type).computed_as; }

Type unpacked_type(Type type) {
  if (!is_nibble(type)) return type;
  return is_unsigned(type) ? Type::U8 : Type::I8;
}

std::int64_t lowest_integer(Type type) {
  return type == Type::Bool || is_unsigned(type) ? 0 : -highest_integer(type) - 1;
}

std::int64_t highest_integer(Type type) {
  if (type == Type::Bool) return 1;
  if (type == Type::I64) return std::numeric_limits<std::int64_t>::max();
  const int value_bits = bit_size(type) - (is_unsigned(type) ? 0 : 1);
  return (std::int64_t{1} << value_bits) - 1;
}

std::int64_t wrap_integer(std::int64_t value, Type type) {
  if (type == Type::I64) return value;
  const std::int64_t modulus = std::int64_t{1} << bit_size(type);
  const std::int64_t low_bits = value & (modulus - 1);
  return low_bits > highest_integer(type) ? low_bits - modulus : low_bits;
}

}  // namespace dojo
