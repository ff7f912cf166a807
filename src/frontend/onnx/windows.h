// Windows, from a node's attributes.
#pragma once

#include "core/graph/windows.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {

/// With the node's strides, dilations and pads, but with `auto_pad` not applied and no outputs.
Window window_attributes(Call& call, const Indices& inputs, const Indices& taps);
/// The whole of it. With `rounds_up`, a last window may hang over the end.
Window sliding_window(Call& call, const Indices& inputs, const Indices& taps,
                      bool rounds_up = false);
/// Shares out the padding of an axis, with the odd element after it or before it.
void split_padding(WindowAxis& axis, const Index& total, bool is_odd_after);

/// The sum of products of a convolution, stored as `type`.
Buffer convolved(Call& call, const Buffer& input, const Buffer& filter, Type type);

}  // namespace dojo::onnx
