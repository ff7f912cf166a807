#pragma once

#include "core/ir/execution_plan.h"

namespace dojo::graph {

/// Gives attention a kernel of its own for the calls in which `size` is 1, as it is for each new
/// token. The usual one runs its lanes across the tokens, and would leave all but one idle.
void add_steps_for_one(ExecutionPlan& model, const std::string& size);

}  // namespace dojo::graph
