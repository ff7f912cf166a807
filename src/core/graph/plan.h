#pragma once

#include "core/graph/graph.h"
#include "core/ir/execution_plan.h"

namespace dojo::graph {

/// The signature that the graph's model will have, under the user's names.
Program interface_of(const Graph& graph, const std::string& name);

/// Fuses, lays out and folds the graph, and cuts it into kernels. `typical` has a value for every
/// size, which guides only the sharing of memory.
ExecutionPlan plan_model(Graph graph, const std::string& name, const Sizes& typical);

/// The same with no folding of constants and no change of layouts.
ExecutionPlan plan_plainly(Graph graph, const std::string& name, const Sizes& typical);

}  // namespace dojo::graph
