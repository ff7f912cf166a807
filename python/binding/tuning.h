#pragma once

#include "driver/build/build.h"

namespace dojo::python {

/// Without the GIL. Wherever the work lets itself be interrupted, Python's signal handlers run, and
/// what they raise ends it.
void run_until_signal(const std::function<void()>& work);

/// tune_and_build(), called while Building. What a signal's handler raises, as Ctrl-C's does, ends
/// the search, and is raised here once the best so far is stored; a second is raised at once.
Build tune_until_signal(const Source& source, const BuildOptions& options,
                        const SearchOptions& searching);

}  // namespace dojo::python
