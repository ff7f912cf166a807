#pragma once

#include "backend/lower/code.h"

namespace dojo::lowering {

/// Removes the locals that no store depends on, and the loops and branches that are then empty.
/// No two locals may have the same name.
void prune(code::Statements& body);

}  // namespace dojo::lowering
