#pragma once

#include "core/grad/ledger.h"

namespace dojo::grad {

/// The plan with the fewest extra operations among those that stay within the limit at every point.
std::optional<Plan> cheapest_plan(const Ledger& ledger, double most_bytes);

/// A plan with the lowest peak.
Plan smallest_plan(const Ledger& ledger);

}  // namespace dojo::grad
