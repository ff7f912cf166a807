// Runs a model so that some of its inner tensors can be seen.
#pragma once

#include "driver/build/build.h"
#include "driver/quantise/samples.h"
#include "frontend/onnx/editor.h"

namespace dojo::quantise {

/// The edited model, whose external data still lies beside `original`.
Source source_of(const onnx::ModelEditor& editor, const Source& original);

class Probe {
 public:
  Probe(onnx::ModelEditor editor, const Source& original, const std::vector<std::string>& tensors,
        const BuildOptions& options);

  /// The tensors, in their order.
  std::vector<Array> run(const Sample& sample) const;

 private:
  std::size_t tensors_;
  Library library_;
};

}  // namespace dojo::quantise
