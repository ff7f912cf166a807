// Where f16 and bf16 values are rounded. Elsewhere they are kept as f32, as ONNX Runtime keeps
// them.
#pragma once

#include "frontend/onnx/call.h"

namespace dojo::onnx {

class Rounding {
 public:
  Rounding(const proto::Graph& body, bool is_main);

  /// What the readers of a node's output are to see.
  Buffer apply(Graph& graph, const proto::Node& node, std::size_t output,
               const Buffer& value) const;

 private:
  /// The model's outputs.
  Names results_;
  /// The values that something takes as they are, with no arithmetic.
  Names moved_;
};

}  // namespace dojo::onnx
