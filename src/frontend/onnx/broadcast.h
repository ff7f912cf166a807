// NumPy's broadcasting, where an open size may turn out to be 1.
#pragma once

#include "core/graph/graph.h"

namespace dojo::onnx {

graph::Indices broadcast_shapes(graph::Graph& graph, const graph::Indices& a,
                                const graph::Indices& b);

/// The tensor with each open dimension as long as that of `shape`, to whose last dimensions it
/// must broadcast. Those that are fixed at 1 stay so.
Buffer stretched(graph::Graph& graph, const Buffer& tensor, const graph::Indices& shape);

}  // namespace dojo::onnx
