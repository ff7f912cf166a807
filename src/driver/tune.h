// Search, remember, build.
#pragma once

#include <functional>

#include "driver/build.h"

namespace dojo {

/// Searches for `options.budget` seconds, if that is not 0, and builds with the best schedule.
/// Once `is_interrupted` says so, it ends the search and keeps the best so far.
Build tune_and_build(const Source& source, const Options& options,
                     const std::function<bool()>& is_interrupted = {});

}  // namespace dojo
