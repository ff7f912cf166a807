// Rounds a matrix to codes, with a scale for each group of a row.
#pragma once

#include <span>
#include <vector>

#include "apps/checkpoint/checkpoint.h"

namespace dojo::language {

/// A matrix of f32, f16 or bf16, read a row at a time.
class MatrixRows {
 public:
  /// If it `is_transposed`, the array's columns are the rows.
  MatrixRows(const Array& values, bool is_transposed);

  std::int64_t rows() const { return values_.shape()[is_transposed_ ? 1 : 0]; }
  std::int64_t columns() const { return values_.shape()[is_transposed_ ? 0 : 1]; }
  void read(std::int64_t row, std::span<float> destination) const;

 private:
  Array values_;
  bool is_transposed_;
};

struct GroupFormat {
  /// I8 or I4.
  Type type = Type::I8;
  std::int64_t group = 0;
};

/// The scale, exact in f16, that leaves the group the least squared error, each weight's counted by
/// its importance. Fails if no such scale is finite.
float best_scale(std::span<const float> group, std::span<const float> importance, Type type);
/// The nearest that the type holds.
int code_for(float value, float scale, Type type);

/// One to be filled by store_row().
checkpoint::GroupedMatrix empty_matrix(std::int64_t rows, std::int64_t columns, GroupFormat format);
void store_row(const checkpoint::GroupedMatrix& matrix, std::int64_t row,
               std::span<const int> codes, std::span<const float> scales);

/// Each weight goes to its nearest code. `importance` has a number for each column, or is empty.
checkpoint::GroupedMatrix round_to_nearest(const MatrixRows& matrix, GroupFormat format,
                                           std::span<const float> importance);

}  // namespace dojo::language
