// Sizes that come from data. A step finds each, and the steps after it take it as any other size.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// A size with the value of an integer, which the caller knows to lie from 0 to `bound`.
Index find_size(Graph& graph, const Expr& value, const Index& bound);

/// The same for a value that is not negative, and has no bound but max_extent. A call in which it
/// is larger ends with an error that says so.
Index find_unbounded_size(Graph& graph, const Expr& value);

/// Ends a call in which a condition on data does not hold.
void require_of_data(Graph& graph, const Expr& condition, const std::string& error);
/// The same for `value <= most`, where `most` grows with max_extent.
void require_room(Graph& graph, const Expr& value, const Index& most);

bool has_found_size(const Graph& graph, const Indices& shape);
/// In terms of open sizes.
Indices largest_shape(const Graph& graph, const Indices& shape);

/// The positions of the true elements of a mask of one dimension, in order.
Buffer positions_of_true(Graph& graph, const Buffer& mask);

/// Adds an output that holds the shape of each whose shape depends on data.
void add_shape_outputs(Graph& graph);

/// Fails if the graph has found sizes, branches or loops. `use` is what cannot be done with those.
void require_static(const Graph& graph, std::string_view use);

}  // namespace dojo::graph
