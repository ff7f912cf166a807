// Lowering the nests of tile_nests.h to the instructions of a unit with tile registers.
#pragma once

#include "backend/lower/statements.h"
#include "core/analysis/tensorised.h"

namespace dojo::lowering {

/// Two loops or more around one sum, of which the last is marked with such a unit.
struct TileSum {
  const MatrixUnit* unit = nullptr;
  /// Each with only its prefetches for a body.
  std::vector<Loop> loops;
  Assign statement{.value = integer_constant(0, Type::I32)};

  const Range& groups() const { return loops[loops.size() - 2].range; }
  /// If the unit takes them in either order, the first is the one that moves with `row`.
  UnitOperands operands(const std::string& row) const;
};
std::optional<TileSum> tile_sum_in(const Loop& outermost);

bool is_tile_nest(const Loop& loop);
void lower_tile_nest(const Loop& rows, const Setting& setting);

}  // namespace dojo::lowering
