// A graph's way to its steps.
#pragma once

#include "core/graph/moves.h"
#include "core/ir/execution_plan.h"
#include "core/model/model.h"

namespace dojo::graph {

/// The signature of the graph's inputs and outputs, under the user's names.
Program interface_of(const Graph& graph, const std::string& name);

/// What is done to every graph before a move is played: each output gets a tensor of its own, and
/// each formula that one reader takes element by element is written into that reader.
void simplify_graph(Graph& graph);

/// Simplifies and folds the graph, plays the moves or else the expert's, and cuts it into kernels.
/// `typical` has a value for every size, which guides only the sharing of memory.
ExecutionPlan plan_model(Graph graph, const Program& interface, const Sizes& typical,
                         const std::vector<GraphMove>& moves = {});

/// The moves, once they have proved legal, or else the expert's. The graph's weights need have no
/// values.
Schedule moves_to_play(Graph graph, const std::vector<GraphMove>& moves = {});

/// With fusion, but no folding of constants and no change of layouts.
ExecutionPlan plan_plainly(Graph graph, const Program& interface, const Sizes& typical);

/// A kernel for each tensor as it was defined, and memory of its own: what a library is checked
/// against.
ExecutionPlan plan_unoptimised(Graph graph, const Program& interface);

}  // namespace dojo::graph
