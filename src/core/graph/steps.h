// From a graph's groups to kernels, the steps that call them, and where each tensor lies.
#pragma once

#include "core/graph/moves.h"
#include "core/ir/execution_plan.h"

namespace dojo::graph {

/// Whether tensors may share a slot, or be updated where they lie.
enum class Memory : std::uint8_t { Reused, Separate };

/// `typical` has a value for every size, which guides only the sharing of memory.
ExecutionPlan plan_steps(Graph& graph, const Program& interface, std::vector<Group> groups,
                         Memory memory, const Sizes& typical);

}  // namespace dojo::graph
