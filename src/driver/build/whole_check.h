// Runs a model's library from end to end, through its exports, against the unoptimised model. Each
// kernel has been checked alone, so this looks for what lies between them: a step that is missing,
// an array in the wrong place, a weight that was packed wrongly.
#pragma once

#include <cstdint>

#include "backend/worker/worker.h"
#include "driver/build/summary.h"
#include "driver/build/weights.h"

namespace dojo {

struct BuiltEntry {
  worker::Worker& worker;
  const worker::Export& exported;
  const WeightsFile& weights;
};

/// Throws a CheckFailure if the library is wrong.
CheckReport check_whole(const ExecutionPlan& unoptimised, const EntrySummary& entry,
                        const BuiltEntry& library, std::uint64_t seed);

/// How far the library's outputs lie from those of a model that was not rounded, on drawn inputs.
std::string describe_rounding(const ExecutionPlan& unrounded, const EntrySummary& entry,
                              const BuiltEntry& library, std::uint64_t seed);

}  // namespace dojo
