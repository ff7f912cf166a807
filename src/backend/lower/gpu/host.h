#pragma once

#include "backend/lower/statements.h"

namespace dojo::lowering {

/// Lowers what spread_over_threads() made to loops on the host that launch kernels: one for each
/// nest of grid loops, and one of a single block for each run of statements between those.
void lower_on_host(const Block& block, const Setting& setting);

}  // namespace dojo::lowering
