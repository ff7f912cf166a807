#pragma once

#include "apps/transport/results.h"

namespace dojo::transport {

/// One HTML page.
std::string render_plots(const Results& results);

}  // namespace dojo::transport
