// What the operators on quantised tensors are made of. Their arguments are positions of inputs.
#pragma once

#include "frontend/onnx/tensors.h"

namespace dojo::onnx {

/// Scales and zero points differ from layer to layer, so they stay out of the code.
Buffer kept_out_of_code(Call& call, std::size_t position);
/// False if it is absent or all zeros, as for symmetric weights.
bool has_zero_point(Call& call, std::size_t position);
/// An input shaped to broadcast against a tensor of `rank` dimensions. A vector lies along `axis`.
Buffer along_axis(Call& call, std::size_t position, std::size_t axis, std::size_t rank);

/// Rounds to even, and saturates.
Expr quantised(const Expr& scaled, const Expr& zero_point, Type type);
/// A tensor of bytes less its zero point.
Buffer centred(Call& call, const Buffer& x, std::size_t zero_point, std::size_t axis);

struct DynamicallyQuantised {
  Buffer values;
  Buffer scale;
  Buffer zero_point;
};
/// To u8, over the tensor's own range.
DynamicallyQuantised quantised_dynamically(Graph& graph, const Buffer& x);

}  // namespace dojo::onnx
