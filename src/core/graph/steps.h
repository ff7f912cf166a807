// From a graph's groups to kernels, the steps that call them, and where each tensor lies.
#pragma once

#include "core/graph/moves.h"
#include "core/ir/execution_plan.h"

namespace dojo::graph {

/// Whether tensors may share a slot, or be updated where they lie.
enum class Memory : std::uint8_t { Reused, Separate };

struct Planning {
  Memory memory = Memory::Reused;
  /// A value for every open size, which guides only the sharing of memory.
  Sizes typical;
  /// Plans a branch or a loop's body.
  std::function<ExecutionPlan(const Graph&)> plan_body;
};

ExecutionPlan plan_steps(Graph& graph, const Program& interface, std::vector<Group> groups,
                         const Planning& planning);

}  // namespace dojo::graph
