// Pruning an ONNX model in one shot.
#pragma once

#include "core/sparse/array.h"
#include "driver/build/build.h"
#include "support/ownership.h"

namespace dojo {

struct PruningRequest {
  double sparsity = 0;
  /// Its rows are a product's outputs, and its columns the inputs.
  sparse::BlockShape block{32, 32};
  /// Globs for the names of weights, or of the nodes that use them.
  std::vector<std::string> only;
  std::vector<std::string> dense;
};

struct PrunedWeight {
  std::string name;
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
  double sparsity = 0;
  /// Why, if it was not pruned.
  std::string left_dense;
};

struct Pruning {
  std::vector<PrunedWeight> weights;
  std::vector<std::filesystem::path> files;

  /// Over the matrices that were pruned.
  double sparsity() const;
};

/// Never replaces the source or its data.
Pruning sparsify(const Source& source, const PruningRequest& request,
                 const std::filesystem::path& destination, const Force& force);

}  // namespace dojo
