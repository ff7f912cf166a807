// The rewrites of a whole graph, in the order in which plan_model() runs them.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// Takes the scale off the second operand of a product, and the test that zeroes a whole row off
/// the first. Attention is then a bare softmax between two products.
void bare_products(Graph& graph);

/// Writes each formula into its only reader, where that repeats no work.
void inline_formulas(Graph& graph);

/// Gives a constant tensor of its own to each part of a formula that reads only constants.
void extract_constants(Graph& graph);

/// Puts last, in memory, the axis along which vectors will run: the features of a product with
/// constant weights, and then the same axis of whatever is computed from it.
void choose_layouts(Graph& graph);

/// The tensors of one kernel. The last is its result, and only its members read the others.
using Group = std::vector<std::string>;

/// Every tensor that is computed at run time, in groups that come in an order in which they can
/// run.
std::vector<Group> group_tensors(const Graph& graph);

}  // namespace dojo::graph
