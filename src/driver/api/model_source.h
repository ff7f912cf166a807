#pragma once

#include "dojo/model.h"
#include "driver/build/buildable.h"

namespace dojo {

struct ModelSource {
  /// A public Model as the driver takes it. Weights that were bound as tensors must outlive that.
  static Buildable of(const Model& model, const Options& options);
};

}  // namespace dojo
