// Matrix units: instructions that add several products of narrow numbers to each sum at once.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/target/target.h"
#include "support/type.h"

namespace dojo {

/// In each lane it adds `first[t] * second[t]`, for each of `terms` values of t, to a `sum`. A
/// lane's terms are neighbours in memory. No product or sum saturates. Its spelling is the helper
/// of its name, in backend/emit/helpers/units.c.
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

  /// Whether it multiplies elements that are stored so. Bytes are widened as they are loaded.
  bool takes(Type stored_first, Type stored_second) const;
};

/// The faster come first.
std::span<const MatrixUnit> unit_table();
/// Null if there is none.
const MatrixUnit* unit_named(std::string_view name);
std::vector<std::string> unit_names();
/// In the table's order.
std::vector<const MatrixUnit*> units_of(const Target& target);

}  // namespace dojo
