#pragma once

#include "dojo/options.h"
#include "search/searcher.h"

namespace dojo {

/// Fails unless the options name a search, a start, and an endpoint just where it is of use.
search::SearcherFactory searcher_for(const Options& options);

}  // namespace dojo
