#pragma once

#include "report/html.h"
#include "store/store.h"

namespace dojo::report {

/// Every candidate and the best so far against the time of search, and then the faults.
Html progress_section(const std::vector<Measurement>& history);

}  // namespace dojo::report
