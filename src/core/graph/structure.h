// What the passes ask about a formula.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// Each read in a tensor's formula, with the axes and reductions around it.
std::vector<Use> reads_in(const Node& node);

/// The first reduction of which reuses_operands() holds.
std::optional<Reduce> heavy_reduction(const Node& node);

/// Whether every index around the read moves it, and no two of its runs meet the same element.
bool reads_each_once(const Use& use);

/// Whether the value reads something, and depends on no argument and no size.
bool is_of_constants(const Graph& graph, const Expr& value);

/// Whether it is a formula with a subscript that is read from data.
bool gathers(const Node& node);

}  // namespace dojo::graph
