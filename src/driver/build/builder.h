// The one pipeline, for kernels and models: plan, schedule, pack, lower, emit, compile, check,
// cache.
#pragma once

#include "driver/build/build.h"

namespace dojo {

/// build(), but a SourceError is left for the caller to locate.
Build run_builder(const Source& source, const BuildOptions& options, const ScheduleLookup& lookup);

}  // namespace dojo
