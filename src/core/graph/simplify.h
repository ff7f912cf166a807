// Folding what is known when a model is built, and reading through what only moves data.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// Tensors up to this size have their elements worked out one by one, as shapes need.
inline constexpr std::int64_t kMostListed = 64;

Expr simplify(const Graph& graph, const Expr& value, const Facts& facts);
Block simplify(const Graph& graph, const Block& block, const Facts& facts);

/// The simplified elements of a tensor of fixed shape, in order.
std::vector<Expr> elements_of(const Graph& graph, const Buffer& tensor);

/// The number of nodes in an expression.
int size_of(const Expr& value);

}  // namespace dojo::graph
