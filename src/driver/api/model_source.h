#pragma once

#include "dojo/model.h"
#include "driver/build/source.h"

namespace dojo {

/// A public Model as the driver takes it. Weights that were bound as tensors must outlive this.
struct ModelSource {
  ModelSource(const Model& model, const Options& given);

  Source source;
  BuildOptions options;
};

}  // namespace dojo
