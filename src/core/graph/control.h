// Branches and loops on data, as tensors of a graph.
#pragma once

#include "core/graph/graph.h"

namespace dojo::graph {

/// Adds a body's tensors to a graph from Graph::inner(), and returns its outputs.
using DefineBranch = std::function<std::vector<Buffer>(Graph& inner)>;

/// The outputs of whichever branch runs. They must agree in type and rank, and an extent in which
/// they differ is found in the data.
std::vector<Buffer> add_branch(Graph& graph, const Expr& condition, const DefineBranch& then_branch,
                               const DefineBranch& else_branch);

/// What one trip of a loop gives.
struct Trip {
  Expr goes_on;
  std::vector<Buffer> carried;
  /// Those of all trips are stacked along a new first axis.
  std::vector<Buffer> rows;
};

struct LoopDefinition {
  /// An `i64` scalar, and the same as arithmetic on sizes if it is that.
  std::optional<Buffer> most_trips;
  std::optional<Index> known_most_trips;
  /// Whether the first trip is made.
  Expr starts;
  std::vector<Buffer> carried;
  /// It is called again if a carried tensor turns out to change its shape. `number` is an `i64`
  /// scalar that counts from 0.
  std::function<Trip(Graph& inner, const Buffer& number, const std::vector<Buffer>& carried)> trip;
};

/// Returns the carried tensors as the last trip left them, and then the stacks of rows.
std::vector<Buffer> add_loop(Graph& graph, const LoopDefinition& loop);

}  // namespace dojo::graph
