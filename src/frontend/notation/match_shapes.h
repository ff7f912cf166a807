#pragma once

#include <string>
#include <vector>

#include "core/ir/program.h"
#include "frontend/notation/budget.h"

namespace dojo::notation {

/// The shape of what a call passes for one of its callee's parameters or results.
struct Passed {
  const Parameter* parameter = nullptr;
  std::vector<Index> shape;
  Location location;
};

/// Adds to `sizes` the values of the callee's open sizes that make its shapes those passed.
/// Fails if there are none, or if the shapes leave a size open.
void match_shapes(const Program& callee, const std::vector<Passed>& passed, Location call,
                  Budget& budget, Substitution& sizes);

}  // namespace dojo::notation
