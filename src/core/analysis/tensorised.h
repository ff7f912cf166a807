// Loops that a matrix unit does.
#pragma once

#include <optional>

#include "core/analysis/dependence.h"
#include "core/target/units.h"

namespace dojo {

/// Nothing unless it is an element, or a value rounded to bf16, which has yet to be packed.
std::optional<Type> type_of_operand(const Expr& factor);

/// The two factors of a product, in the order in which a unit takes them.
struct UnitOperands {
  Expr first;
  Expr second;
};

/// Nothing unless it is a product of two operands of the unit's types.
std::optional<UnitOperands> operands_for(const MatrixUnit& unit, const Expr& product);

/// Why the unit that the loop is marked with cannot do it.
Conflict unit_conflict(const Loop& loop, const Program& program);

}  // namespace dojo
