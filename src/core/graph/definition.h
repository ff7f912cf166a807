// Between a model as it is written and its graph.
#pragma once

#include <map>
#include <string>

#include "core/graph/stored.h"
#include "core/model/model.h"

namespace dojo::graph {

using Weights = std::map<std::string, Array>;

struct EntryGraph {
  Graph graph;
  /// Without the weights, and with all that the calls require of the sizes.
  Program interface;
};

/// A weight that is not among `weights` or `stored` has no value, so such a graph cannot be
/// planned. `graph` is empty but for its settings. Throws a SourceError if a call can never be
/// made.
EntryGraph graph_of(const ModelDefinition& model, const ModelEntry& entry, const Weights& weights,
                    Graph graph, const StoredWeights& stored = {});

struct BoundModel {
  ModelDefinition definition;
  Weights weights;
  StoredWeights stored;
};

struct Describing {
  /// Light work is fused first, so that a norm is differentiated as one. Products stay apart, so
  /// that the backward pass does not repeat them.
  bool is_for_gradient = false;
  /// Every constant is written out, and there are no weights.
  bool is_self_contained = false;
};

/// A model of one entry, whose parameters are the graph's inputs, in order, and then its weights.
/// The graph may hold no whole kernel.
BoundModel describe(Graph graph, const std::string& name, const Describing& describing);

}  // namespace dojo::graph
