// Prune-and-grow training: which blocks of a matrix are live after each step.
#pragma once

#include <cstdint>

#include "dojo/tensor.h"

namespace dojo {

/// Each field has the meaning of the argument of `tensordojo.torch.Pruner`.
struct __attribute__((visibility("default"))) PruningCourse {
  double sparsity = 0;
  std::int64_t start = 0;
  std::int64_t end = 1;
  std::int64_t every = 50;
  double regrowth = 0.1;
  std::int64_t block_rows = 32;
  std::int64_t block_columns = 32;

  /// Whether the blocks are chosen again once `step` steps are done.
  bool refreshes_after(std::int64_t step) const;
  /// Chooses them. It zeroes the dead `weights`, and marks the others in `live`, a matrix of bool.
  void refresh(std::int64_t step, const Tensor& weights, const Tensor& gradient,
               const Tensor& live) const;
};

}  // namespace dojo
