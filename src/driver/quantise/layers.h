// The products of an ONNX model that have weights.
#pragma once

#include <string>
#include <vector>

#include "frontend/onnx/order.h"

namespace dojo::quantise {

struct Layer {
  const onnx::proto::Node* node = nullptr;
  const onnx::proto::Tensor* weights = nullptr;
  /// Of the weights as they are stored.
  std::size_t output_axis = 0;
  std::size_t input_axis = 0;
  /// Why, if it is to stay as it is.
  std::string left_alone;

  /// As a build calls it.
  std::string name() const { return onnx::name_of(*node); }
};

/// Each Conv, Gemm and MatMul whose second operand is an initializer, or the transpose of one.
/// `kept` has globs for the names of those that are to stay, or of their weights.
std::vector<Layer> layers_of(const onnx::proto::Graph& graph, const std::vector<std::string>& kept);

}  // namespace dojo::quantise
