#pragma once

#include "core/grad/ledger.h"
#include "core/grad/sweep.h"

namespace dojo::grad {

/// Reads the ledger off the gradient that remakes all that it can, at given sizes. `results` are
/// the buffers that the gradient returns.
Ledger survey(const Subject& subject, Draft draft, const Names& results, const Sizes& sizes);

}  // namespace dojo::grad
