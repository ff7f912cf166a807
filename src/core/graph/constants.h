// Computing, at build time, the tensors that depend on no argument.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// About how many elements and terms a constant tensor takes to compute from its sources.
double work_of(const Node& node);

/// Turns a constant tensor into a stored one, and returns its elements. Large ones are computed by
/// compiled code.
Array materialise(Graph& graph, const std::string& name);

/// The same for every constant tensor that the rest of the model reads.
void fold_constants(Graph& graph);

}  // namespace dojo::graph
