// A call of a kernel, as tensors of a graph.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// A kernel with one result, whose statements each define a whole array, becomes formulas that can
/// fuse with other calls'. Any other stays whole.
///
/// `sizes` are in the graph's, and `arguments` are for the parameters other than sizes and results.
/// Returns a tensor for each parameter that the kernel writes, in the parameters' order.
std::vector<Buffer> add_call(Graph& graph, const Program& kernel, const Substitution& sizes,
                             const std::vector<Buffer>& arguments);

/// Graph::require(), for a condition that may be a choice among cases.
void require_of_sizes(Graph& graph, const Expr& condition);

/// A tensor that is stored in its own type, even if that is narrow.
Buffer define_stored(Graph& graph, Type type, const Indices& shape, const ElementRule& rule);

}  // namespace dojo::graph
