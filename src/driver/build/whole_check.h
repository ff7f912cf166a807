// Runs a model's library from end to end, through its exports, against the unoptimised model. Each
// kernel has been checked alone, so this looks for what lies between them: a step that is missing,
// an array in the wrong place, a weight that was packed wrongly.
#pragma once

#include <cstdint>

#include "backend/run/check.h"
#include "driver/build/summary.h"

namespace dojo {

/// `library` holds its weights. Throws a CheckFailure if it is wrong.
CheckReport check_whole(const ExecutionPlan& unoptimised, const EntrySummary& entry,
                        const Library& library, std::uint64_t seed);

}  // namespace dojo
