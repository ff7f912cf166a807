#pragma once

#include "backend/lower/code.h"
#include "core/analysis/facts.h"
#include "core/target/costs.h"

namespace dojo::lowering {

/// When a parallel loop is worth its threads, and whether they should share it out as they go.
code::Threading threading_of(const Loop& loop, const Facts& facts, const Costs& costs);

}  // namespace dojo::lowering
