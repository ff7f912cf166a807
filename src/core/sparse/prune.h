// Choosing the blocks to keep, at once or in the course of training.
#pragma once

#include "core/sparse/mask.h"

namespace dojo::sparse {

/// The blocks of largest norm, as many as leave about `sparsity` of them dead, and at least one.
Mask largest_blocks(const Matrix& weights, BlockShape block, double sparsity);

/// The course of prune-and-grow training, in steps of the optimiser.
struct Regimen {
  double sparsity = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t every = 1;
  /// The share of the live blocks that gradients choose at first. It falls to 0 at the end.
  double regrowth = 0;

  /// Whether the blocks are chosen again once `step` steps are done.
  bool refreshes_after(std::int64_t step) const;
  /// It rises on a cubic, fast at first.
  double sparsity_at(std::int64_t step) const;
  double regrowth_at(std::int64_t step) const;
};

/// The blocks of largest weights, and then those others with the largest gradients.
Mask refreshed_blocks(const Matrix& weights, const Matrix& gradient, BlockShape block,
                      const Regimen& regimen, std::int64_t step);

}  // namespace dojo::sparse
