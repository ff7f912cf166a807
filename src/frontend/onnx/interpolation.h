// What Resize and GridSample share. Each output weighs a few neighbours of a real position.
#pragma once

#include "frontend/onnx/tensors.h"

namespace dojo::onnx {

/// The weight of a neighbour at some distance.
inline Expr interpolation_weight(const Expr& offset, bool is_cubic, double slope) {
  const Expr x = abs_of(offset);
  if (!is_cubic) return maximum(1 - x, 0);
  const Expr near = ((((slope + 2) * x) - (slope + 3)) * x * x) + 1;
  const Expr far = ((((x - 5) * x) + 8) * x - 4) * slope;
  return choose(at_most(x, 1), near, choose(less(x, 2), far, 0));
}

inline Index nearest_inside(const Expr& position, const Index& extent) {
  return to_index(cast(Type::I64, clamped(position, 0, counted(extent - 1, position.type()))));
}

}  // namespace dojo::onnx
