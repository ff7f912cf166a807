// Interleaved copies of a vector statement that walk across an array's rows, one column each, are
// better served by whole rows and a transposition in registers.
#pragma once

#include <span>

#include "backend/lower/scope.h"

namespace dojo::lowering {

/// Loads the columns that these assignments are sure to read, for the frame to remember.
void preload_columns(std::span<const Stmt> copies, const Scope& scope);

/// How many of these copies of one assignment, from the first on, write neighbouring columns:
/// at most a register of them, or a cache line if they are streamed, and 0 if too few do.
std::size_t count_stored_columns(std::span<const Stmt> copies, const Scope& scope);
void store_columns(std::span<const Stmt> copies, const Scope& scope);

}  // namespace dojo::lowering
