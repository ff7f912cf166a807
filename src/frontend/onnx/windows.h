// How a filter or a pool slides over the spatial dimensions of `[batch, channels, ...]`.
#pragma once

#include "frontend/onnx/tensors.h"

namespace dojo::onnx {

struct WindowAxis {
  Index input;
  Index taps;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  Index pad_before;
  Index pad_after;
  Index output;

  Index span() const { return ((taps - 1) * dilation) + 1; }
  /// Where a tap of an output falls in the input, or outside it.
  Index position(const Index& place, const Index& tap) const {
    return (place * stride) + (tap * dilation) - pad_before;
  }
};

struct Window {
  std::vector<WindowAxis> axes;

  Indices taps() const;
  Indices outputs() const;
  Indices positions(const Indices& places, const Indices& taps) const;
  Expr is_inside(const Indices& positions) const;
};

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
