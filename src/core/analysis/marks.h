// When a loop may carry its marks.
#pragma once

#include "core/analysis/dependence.h"
#include "core/ir/program.h"

namespace dojo {

/// The most that `vector`, and `interleave` or `unroll`, may ask for.
inline constexpr int kMostLanes = 512;
inline constexpr int kMostCopies = 64;

/// A unit's does not count: its loop is one instruction, around which all is still to be chosen.
bool has_marks(const Block& block);

/// Throws a SourceError, naming the conflict, if a mark could change the program's result.
void verify_marks(const Program& program);

/// The same, taking on trust what it has in common with `verified`.
void verify_changed_marks(const Program& program, const Program& verified);

/// Whether the loop's iterations only meet in reductions, which lanes can carry.
Conflict vector_conflict(const Setting& setting, const Loop& loop);

}  // namespace dojo
