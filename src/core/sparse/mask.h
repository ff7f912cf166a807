// Which blocks of a matrix of numbers are live.
#pragma once

#include <cstdint>
#include <vector>

#include "core/sparse/array.h"
#include "support/array.h"

namespace dojo::sparse {

/// A two-dimensional array, or its transpose.
struct Matrix {
  Array data;
  bool is_transposed = false;

  std::int64_t rows() const { return data.shape()[is_transposed ? 1 : 0]; }
  std::int64_t columns() const { return data.shape()[is_transposed ? 0 : 1]; }
};

struct Mask {
  /// With no block live.
  Mask(const Matrix& matrix, BlockShape shape);

  BlockShape block;
  /// In blocks, of which the last may stick out of the matrix.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Row by row.
  std::vector<std::uint8_t> live;

  std::int64_t live_count() const;
};

/// From a sample, which spares dense weights a full scan.
bool may_have_many_zeros(const Array& data);

/// The blocks in which some element is not zero.
Mask nonzero_blocks(const Matrix& matrix, BlockShape block);
/// The same from a finer mask, whose block divides `block`.
Mask coarsened(const Matrix& matrix, const Mask& fine, BlockShape block);

/// For each block, so that those at the edges are not at a disadvantage.
std::vector<double> mean_squares(const Matrix& matrix, BlockShape block);
void zero_dead_blocks(const Matrix& matrix, const Mask& mask);
/// The share of the elements that lie in dead blocks.
double sparsity_of(const Matrix& matrix, const Mask& mask);

/// The parameters that lower_to_blocks() makes, for turned blocks. There is at least one block.
struct StoredBlocks {
  Array values;
  Array columns;
  Array starts;
};
StoredBlocks store_turned(const Matrix& matrix, const Mask& mask);

}  // namespace dojo::sparse
