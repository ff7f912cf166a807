// Calls of the notation's own library.
#pragma once

#include "frontend/onnx/call.h"

namespace dojo::onnx {

/// How a kernel declares an array. A complex one is a tensor with a last axis of 2.
struct Declared {
  Type type = Type::F32;
  Indices shape;
};

/// `function(x)`. The result's extents must be among those of `x`.
Buffer call_library(Graph& graph, const std::string& function, const Buffer& x,
                    const Declared& argument, const Declared& result);

}  // namespace dojo::onnx
