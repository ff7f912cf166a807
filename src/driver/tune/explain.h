#pragma once

#include "driver/bench/bench.h"
#include "driver/report/report.h"

namespace dojo {

/// Times a build, and gathers all that its page shows. `options` are those that it was built with.
Explanation explain(const Build& built, const BuildOptions& options);

}  // namespace dojo
