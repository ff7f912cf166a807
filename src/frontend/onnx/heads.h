// What the operators of attention are made of. Heads are `[batch, heads, time, width]`.
#pragma once

#include "frontend/onnx/tensors.h"

namespace dojo::onnx {

/// From `[batch, time, heads * width]`, and back.
Buffer with_heads_apart(Graph& graph, const Buffer& x, const Index& heads);
Buffer with_heads_joined(Graph& graph, const Buffer& x);

/// The cosine or sine at `{batch, time, pair}`.
using Angles = std::function<Expr(bool is_sine, const Indices& at)>;
/// Turns pairs among the first `turned` elements of each head: neighbours, or else two halves.
Buffer rotated(Graph& graph, const Buffer& x, const Index& turned, bool interleaves,
               const Angles& angles);

}  // namespace dojo::onnx
