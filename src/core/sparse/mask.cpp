#include "core/sparse/mask.h"

#include <algorithm>
#include <cstring>

namespace dojo::sparse {
namespace {

std::int64_t blocks_in(std::int64_t extent, std::int64_t side) {
  return (extent + side - 1) / side;
}

/// Calls `visit` with each element's position in memory and the number of its block.
template <class Visit>
void for_each_element(const Matrix& matrix, const Mask& mask, Visit visit) {
  const bool turns = matrix.is_transposed;
  const std::int64_t length = matrix.data.shape()[1];
  const std::int64_t height = turns ? mask.block.columns : mask.block.rows;
  const std::int64_t width = turns ? mask.block.rows : mask.block.columns;
  for (std::int64_t line = 0; line < matrix.data.shape()[0]; ++line) {
    std::int64_t block = (line / height) * (turns ? 1 : mask.columns);
    for (std::int64_t first = 0; first < length; first += width) {
      for (std::int64_t place = first; place < std::min(first + width, length); ++place) {
        visit((line * length) + place, block);
      }
      block += turns ? mask.columns : 1;
    }
  }
}

/// The part of a block that lies in the matrix.
BlockShape shape_of_block(const Matrix& matrix, const Mask& mask, std::int64_t block) {
  const std::int64_t row = (block / mask.columns) * mask.block.rows;
  const std::int64_t column = (block % mask.columns) * mask.block.columns;
  return {std::min(mask.block.rows, matrix.rows() - row),
          std::min(mask.block.columns, matrix.columns() - column)};
}

double area_of_block(const Matrix& matrix, const Mask& mask, std::int64_t block) {
  const BlockShape shape = shape_of_block(matrix, mask, block);
  return static_cast<double>(shape.rows * shape.columns);
}

void copy_turned(const Matrix& matrix, const Mask& mask, std::int64_t block, std::byte* out) {
  const std::int64_t bytes = byte_size(matrix.data.type());
  const std::int64_t row_step = matrix.is_transposed ? 1 : matrix.columns();
  const std::int64_t column_step = matrix.is_transposed ? matrix.rows() : 1;
  const std::int64_t corner = ((block / mask.columns) * mask.block.rows * row_step) +
                              ((block % mask.columns) * mask.block.columns * column_step);
  const BlockShape shape = shape_of_block(matrix, mask, block);
  for (std::int64_t column = 0; column < shape.columns; ++column) {
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      const std::int64_t from = corner + (row * row_step) + (column * column_step);
      const std::int64_t to = (column * mask.block.rows) + row;
      std::memcpy(out + (to * bytes), matrix.data.data() + (from * bytes), bytes);
    }
  }
}

}  // namespace

Mask::Mask(const Matrix& matrix, BlockShape shape)
    : block(shape),
      rows(blocks_in(matrix.rows(), shape.rows)),
      columns(blocks_in(matrix.columns(), shape.columns)),
      live(rows * columns) {}

std::int64_t Mask::live_count() const { return std::ranges::count(live, 1); }

bool may_have_many_zeros(const Array& data) {
  if (data.count() == 0 || !is_float(data.type())) return false;
  constexpr std::int64_t kSamples = 512;
  // Its multiples fall all over a matrix.
  constexpr std::int64_t kPrime = 2'654'435'761;
  std::int64_t zeros = 0;
  for (std::int64_t sample = 0; sample < kSamples; ++sample) {
    zeros += data.real(sample * kPrime % data.count()) == 0 ? 1 : 0;
  }
  return zeros >= kSamples / 20;
}

Mask nonzero_blocks(const Matrix& matrix, BlockShape block) {
  Mask mask(matrix, block);
  for_each_element(matrix, mask, [&](std::int64_t position, std::int64_t number) {
    if (mask.live[number] == 0 && matrix.data.real(position) != 0) mask.live[number] = 1;
  });
  return mask;
}

Mask coarsened(const Matrix& matrix, const Mask& fine, BlockShape block) {
  Mask mask(matrix, block);
  const std::int64_t height = block.rows / fine.block.rows;
  const std::int64_t width = block.columns / fine.block.columns;
  for (std::int64_t row = 0; row < fine.rows; ++row) {
    for (std::int64_t column = 0; column < fine.columns; ++column) {
      if (fine.live[(row * fine.columns) + column] != 0)
        mask.live[((row / height) * mask.columns) + (column / width)] = 1;
    }
  }
  return mask;
}

std::vector<double> mean_squares(const Matrix& matrix, BlockShape block) {
  const Mask grid(matrix, block);
  std::vector<double> means(grid.live.size());
  for_each_element(matrix, grid, [&](std::int64_t position, std::int64_t number) {
    const double value = matrix.data.real(position);
    means[number] += value * value;
  });
  for (std::int64_t number = 0; number < std::ssize(means); ++number) {
    means[number] /= area_of_block(matrix, grid, number);
  }
  return means;
}

void zero_dead_blocks(const Matrix& matrix, const Mask& mask) {
  for_each_element(matrix, mask, [&](std::int64_t position, std::int64_t number) {
    if (mask.live[number] == 0) matrix.data.set_real(position, 0);
  });
}

double sparsity_of(const Matrix& matrix, const Mask& mask) {
  double dead = 0;
  for (std::int64_t number = 0; number < std::ssize(mask.live); ++number) {
    if (mask.live[number] == 0) dead += area_of_block(matrix, mask, number);
  }
  return dead == 0 ? 0 : dead / static_cast<double>(matrix.data.count());
}

StoredBlocks store_turned(const Matrix& matrix, const Mask& mask) {
  const std::int64_t count = std::max<std::int64_t>(mask.live_count(), 1);
  const StoredBlocks stored{
      Array::zeros(matrix.data.type(), {count, mask.block.columns, mask.block.rows}),
      Array::zeros(Type::I32, {count}), Array::zeros(Type::I32, {mask.rows + 1})};
  const std::int64_t block_bytes = static_cast<std::int64_t>(stored.values.bytes()) / count;
  std::int64_t slot = 0;
  for (std::int64_t row = 0; row < mask.rows; ++row) {
    for (std::int64_t column = 0; column < mask.columns; ++column) {
      const std::int64_t block = (row * mask.columns) + column;
      if (mask.live[block] == 0) continue;
      copy_turned(matrix, mask, block, stored.values.data() + (slot * block_bytes));
      stored.columns.set_integer(slot++, column);
    }
    stored.starts.set_integer(row + 1, slot);
  }
  return stored;
}

}  // namespace dojo::sparse
