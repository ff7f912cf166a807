// Quantising an ONNX model after training, and what that does to it.
#pragma once

#include <array>

#include "driver/build/comparison.h"
#include "support/ownership.h"

namespace dojo::quantise {

struct Request {
  Type weights = Type::I8;
  /// U8 or U4. Without one they stay floats.
  std::optional<Type> activations;
  std::filesystem::path calibration;
  /// Globs for the names of layers, or of their weights, that are to stay as they are.
  std::vector<std::string> kept;
};

/// Each pair has the original's figure first. An error is the norm of a change over that of the
/// original.
struct LayerReport {
  std::string name;
  /// Why, if it was not quantised.
  std::string left_alone;
  std::array<std::size_t, 2> bytes{};
  /// 0 if it runs in a kernel with another layer, under that one's name.
  std::array<double, 2> seconds{};
  double weight_error = 0;
  /// Over the samples, if there are any. It includes what earlier layers have lost.
  std::optional<double> output_error;
};

struct Report {
  std::vector<LayerReport> layers;
  std::size_t samples = 0;
  /// On the first sample. With none, it says nothing of the outputs.
  Comparison comparison;
};

/// Writes a model of QuantizeLinear and DequantizeLinear nodes. Never replaces the source or its
/// data.
Report quantise_model(const Source& source, const Request& request, const BuildOptions& options,
                      const std::filesystem::path& destination, const Force& force);

}  // namespace dojo::quantise
