// From what the user named to a ExecutionPlan: an ONNX file, or a kernel with constant parameters.
#pragma once

#include "core/ir/execution_plan.h"
#include "driver/build/source.h"

namespace dojo {

/// Whether the library is to be called through a handle to its weights.
bool is_model(const Source& source, const Options& options);

Array copy_of(const Tensor& tensor);

struct PlannedModel {
  ExecutionPlan model;
  /// A likely value for every open size: the user's, or else a guess.
  Sizes typical;
};

/// Fails with a line for each node that cannot be imported.
PlannedModel plan_model(const Source& source, const Options& options);
/// An ONNX model whose large initializers, and those named, are inputs.
ExecutionPlan model_with_open_weights(const Source& source, const Options& options,
                                      const std::vector<std::string>& named);
/// Only the signature, which takes far less time.
Program read_interface(const Source& source, const Options& options);

/// The typical sizes of a step's kernel, under its own names.
Sizes typical_sizes_of(const Step& step, const PlannedModel& planned);

}  // namespace dojo
