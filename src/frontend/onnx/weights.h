// The matrices that a model multiplies by.
#pragma once

#include <vector>

#include "frontend/onnx/proto.h"

namespace dojo::onnx {

struct WeightMatrix {
  const proto::Tensor* tensor = nullptr;
  /// It has a row for each input of the product, not for each output.
  bool is_transposed = false;
  /// The products.
  std::vector<std::string> nodes;
  /// Something else reads it too, as happens to a tied embedding.
  bool is_shared = false;
};

/// The float initializers that are the weights of a MatMul, a Gemm or a convolution of 1 by 1,
/// directly or through Transpose, Cast and Identity.
std::vector<WeightMatrix> weight_matrices(const proto::ModelProto& model);

/// Whether external data is used by anything but the main graph's initializers.
bool has_nested_external_data(const proto::ModelProto& model);

}  // namespace dojo::onnx
