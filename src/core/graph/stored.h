// Weights that are given as a checkpoint stores them: narrow, transposed or in groups.
#pragma once

#include "core/graph/graph.h"
#include "dojo/stored_weight.h"

namespace dojo::graph {

using StoredWeights = std::map<std::string, StoredWeight>;

/// A matrix unit takes codes of 4 bits without a sign, and so with this added.
inline constexpr int kZeroOfNibbles = 8;

/// Fails unless the weight makes sense, and can stand for the parameter.
void require_suitable(const StoredWeight& weight, const Buffer& parameter);

/// Reads its arrays, and gives the f32 tensor that they stand for.
Buffer add_stored_weight(Graph& graph, const StoredWeight& weight);

/// Has each lookup of rows read such a matrix as it is stored, so that it is never widened whole.
void look_up_as_stored(Graph& graph);

}  // namespace dojo::graph
