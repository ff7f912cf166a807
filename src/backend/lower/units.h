// Lowering the loops that a matrix unit does.
#pragma once

#include <span>

#include "backend/lower/statements.h"

namespace dojo::lowering {

/// Whether, in these lanes, each operand is one group of terms or a run of such groups. If not, the
/// loop is lowered as a plain one.
bool suits_unit(const Loop& loop, const Setting& setting);
/// Lowers the first, which suits its unit, and those after it that can share its sums in halves of
/// a lane. Returns how many that makes.
std::size_t lower_unit_loops(std::span<const Stmt> loops, const Setting& setting);

/// How many of the first copies of an assignment fill 4 bytes in each lane, as a group of terms
/// does. 0 unless the lanes' groups follow one another.
std::size_t count_stored_terms(std::span<const Stmt> copies, const Setting& setting);
void store_terms(std::span<const Stmt> copies, const Scope& scope);

}  // namespace dojo::lowering
