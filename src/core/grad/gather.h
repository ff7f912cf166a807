#pragma once

#include "core/grad/chain.h"

namespace dojo::grad {

/// Statements that add contributions to the elements that they name. Where the subscripts can be
/// solved for the indices, each element gathers its own sum, and neighbouring sums share a
/// statement.
Block accumulations(const std::vector<Contribution>& contributions, const Facts& facts,
                    Draft& draft);

}  // namespace dojo::grad
