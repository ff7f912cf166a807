#pragma once

#include "driver/tune.h"

namespace dojo::cli {

/// Tunes until the budget is spent or Ctrl-C is pressed, and tells of it on standard error.
Tuning search_and_tell(const Source& source, const Options& options);

}  // namespace dojo::cli
