#pragma once

#include "analysis/facts.h"
#include "lower/code.h"

namespace dojo::lowering {

/// When a parallel loop is worth its threads, and whether they should share it out as they go.
code::Threading threading_of(const Loop& loop, const Facts& facts);

}  // namespace dojo::lowering
