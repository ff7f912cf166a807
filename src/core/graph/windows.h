// How a filter or a pool slides over the spatial dimensions of `[batch, channels, ...]`.
#pragma once

#include "core/graph/tensors.h"

namespace dojo::graph {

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

/// Of what is known to leave nothing over.
Index share_of(const Index& whole, const Index& parts);

/// Where the window spreads its input over its output: the element that a tap carries to a place,
/// and whether there is one.
std::pair<Index, Expr> source_of(const WindowAxis& axis, const Index& place, const Index& tap);

/// The sums of products of a convolution, stored as `type`, and of a transposed one.
Buffer correlated(Graph& graph, const Buffer& input, const Buffer& filter, const Window& window,
                  std::int64_t groups, Type type);
Buffer spread(Graph& graph, const Buffer& x, const Buffer& filter, const Window& window,
              std::int64_t groups);
/// The transposed one as ordinary convolutions, one for each remainder of a position by the
/// strides, so that no term is skipped. Nothing if the window does not allow it.
std::optional<Buffer> spread_in_phases(Graph& graph, const Buffer& x, const Buffer& filter,
                                       const Window& window, std::int64_t groups);

}  // namespace dojo::graph
