#pragma once

#include "support/html/html.h"
#include "tune/store/store.h"

namespace dojo::report {

/// Every candidate and the best so far against the time of search, and then the faults.
Html progress_section(const std::vector<Measurement>& history);

}  // namespace dojo::report
