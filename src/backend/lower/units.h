// Lowering the loops that a matrix unit does.
#pragma once

#include "backend/lower/statements.h"

namespace dojo::lowering {

/// Whether, in these lanes, each operand is one group of terms or a run of such groups. If not, the
/// loop is lowered as a plain one.
bool suits_unit(const Loop& loop, const Setting& setting);
void lower_unit_loop(const Loop& loop, const Setting& setting);

}  // namespace dojo::lowering
