// Predicts how long a scheduled program takes, so that a search can rank before it compiles.
#pragma once

#include "core/ir/program.h"
#include "core/target/target.h"

namespace dojo {

/// Core cycles for one call of an opened program. `sizes` has a value for each open size. Only the
/// ratio between two schedules of one kernel means much.
double predict_cycles(const Program& program, const Sizes& sizes, const Target& target);

}  // namespace dojo
