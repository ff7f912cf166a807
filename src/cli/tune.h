#pragma once

#include "driver/tune/tune.h"

namespace dojo::cli {

SearchOptions with_a_budget(SearchOptions searching);

/// Tunes until the budget is spent or Ctrl-C is pressed, and tells of it on standard error.
Tuning search_and_tell(const Source& source, const BuildOptions& options,
                       const SearchOptions& searching);
/// From now on the first Ctrl-C only makes the result say so.
std::function<bool()> catch_signals();
/// After a search: Ctrl-C ends the process again.
void release_signals();

}  // namespace dojo::cli
