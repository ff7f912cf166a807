// Open sizes that a model turns out to relate.
#pragma once

#include "core/graph/graph.h"

namespace dojo::onnx {

/// Thrown on finding that every valid call has a property that makes shapes simpler. The import
/// then starts again with it.
struct Discovery {
  /// This size equals `value`; or, if it is empty, `value` is never negative.
  std::string size;
  Index value;
};

/// Thrown on finding that initializers which were made inputs set a shape or a mode. The import
/// then starts again with them constant.
struct Settings {
  Names initializers;
};

/// The extent of two dimensions that must be equal. Fails if they cannot be.
Index unify(graph::Graph& graph, const Index& a, const Index& b);

/// A value as arithmetic on sizes, whichever types it passed through. Nothing if it is not that.
std::optional<Index> as_size(const Expr& value);

}  // namespace dojo::onnx
