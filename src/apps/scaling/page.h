// The page that `dojo scale` writes.
#pragma once

#include "apps/scaling/study.h"

namespace dojo {

/// For each model: its formula, its predictions, and a plot along each parameter.
std::string render_scaling_page(const scaling::Study& study);

}  // namespace dojo
