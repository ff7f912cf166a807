// Matrix units: instructions that add several products of narrow numbers to each sum at once.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/target/target.h"
#include "support/type.h"

namespace dojo {

/// In each lane it adds `first[t] * second[t]`, for each of `terms` values of t, to a `sum`. A
/// lane's terms are neighbours in memory. No product or sum saturates. One of floats may take a
/// subnormal number for 0. Its spelling is the helper of its name, in backend/emit/helpers/units.c.
struct MatrixUnit {
  std::string_view name;
  Type first;
  Type second;
  Type sum;
  int terms;
  /// A target has it if it is of this architecture, with one of these if there are any.
  Architecture architecture;
  Extensions extensions;
  /// The registers that it needs besides those of its operands and its sum.
  int scratch_registers = 0;
  /// Of a unit with tile registers: one instruction does this many rows, lanes and groups of terms.
  /// The first operand is the rows'. Its spelling is in backend/emit/helpers/tiles.c.
  int tile_side = 0;
  /// Unless this is 0, it adds in halves of a lane, which cannot overflow in this many steps. They
  /// are then joined, and added to the sum.
  int steps_in_halves = 0;

  /// Whether it multiplies elements that are stored so. Bytes and unsigned nibbles are widened as
  /// they are loaded.
  bool takes(Type stored_first, Type stored_second) const;
};

/// Sums are kept in a square of tile registers, with this many on each side.
inline constexpr int kTilesOnASide = 2;

/// The faster come first.
std::span<const MatrixUnit> unit_table();
/// Null if there is none.
const MatrixUnit* unit_named(std::string_view name);
std::vector<std::string> unit_names();
/// In the table's order.
std::vector<const MatrixUnit*> units_of(const Target& target);
/// The first of those that multiplies bf16, or null. No later one is worth using: on a processor
/// with AMX, vdpbf16ps is slower than FMAs.
const MatrixUnit* bf16_unit_of(const Target& target);

}  // namespace dojo
