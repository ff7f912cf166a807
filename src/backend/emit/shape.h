#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backend/lower/code.h"
#include "core/target/target.h"

namespace dojo::emit {

/// An element type of the emitted C. These are the notation's types and u64.
struct Element {
  enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Float };
  std::string_view name;
  std::string_view c_type;
  Kind kind;
  int bytes;
};

const Element& element_of(Type type);

/// Some lanes of an element, as stored. Its name, such as f32x16 or i64, is also its C type.
class Shape {
 public:
  Shape(Type type, int lanes = 1) : Shape(element_of(type), lanes) {}  // NOLINT(*-explicit-*)
  Shape(code::ValueType type) : Shape(type.element, type.lanes) {}     // NOLINT(*-explicit-*)
  static std::optional<Shape> named(std::string_view name);

  std::string name() const;
  int lanes() const { return lanes_; }
  /// Whether its values fill two registers.
  bool is_wide(const Target& target) const;
  bool operator==(const Shape&) const = default;

  /// The conditions of templates:
  ///
  ///     f32, bool, ...                      the element
  ///     float, integer, signed, unsigned    its kind
  ///     narrow, coded                       it has under 4 bytes; it is f16, bf16 or bool
  ///     bytes4, lanes2, ...                 its size; the number of lanes
  ///     scalar, vector, full, wide          full values fill one register, and wide ones two
  bool is(std::string_view condition, const Target& target) const;

  /// The variables of templates, shown for u8x16:
  ///
  ///     T u8x16, E u8, H u8x8, M boolx16    itself, its element, its half and its mask
  ///     I i8x16, U u8x16                    signed and unsigned integers of its size
  ///     C i32x16, J i32x16                  its values once loaded, and signed integers like those
  ///     N 16, n 8, x x16                    lanes, half of them, and the end of its name
  ///     w 8, bytes 16                       an element's bits, and its own size
  ///     ctype, lowest, highest              of the element
  ///     f, mantissa, bias                   of a float: its suffix in C, and its format
  ///     VL 512, words 16, suffix 512        the bits, words and builtins' suffix of its register
  ///     arrangement 16s                     its register's lanes in Arm's instructions
  ///     p b, mode, s u, zx zx               its letters in the names of x86 instructions
  std::optional<std::string> variable(std::string_view name, const Target& target) const;

 private:
  Shape(const Element& element, int lanes) : element_(&element), lanes_(lanes) {}
  /// The size of an element once loaded.
  int value_bytes() const;
  bool is_coded() const;
  std::optional<std::string> related_shape(std::string_view name) const;
  std::optional<std::string> element_fact(std::string_view name) const;
  std::optional<std::string> x86_spelling(std::string_view name, const Target& target) const;

  const Element* element_;
  int lanes_;
};

}  // namespace dojo::emit
