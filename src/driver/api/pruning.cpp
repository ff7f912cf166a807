#include "dojo/pruning.h"

#include "core/sparse/prune.h"
#include "driver/build/read_model.h"

namespace dojo {
namespace {

sparse::Regimen regimen_of(const PruningCourse& course) {
  const auto is_side = [](std::int64_t side) {
    return side >= 1 && side <= sparse::kLongestBlockSide;
  };
  const auto is_share = [](double share) { return share >= 0 && share < 1; };
  if (!is_share(course.sparsity) || !is_share(course.regrowth))
    fail("sparsity and regrowth must be from 0 to under 1");
  if (course.start < 0 || course.end <= course.start || course.every < 1)
    fail("pruning needs 0 <= start < end and every >= 1");
  if (!is_side(course.block_rows) || !is_side(course.block_columns))
    fail("a block's sides must be from 1 to {}", sparse::kLongestBlockSide);
  return {course.sparsity, course.start, course.end, course.every, course.regrowth};
}

}  // namespace

bool PruningCourse::refreshes_after(std::int64_t step) const {
  return regimen_of(*this).refreshes_after(step);
}

void PruningCourse::refresh(std::int64_t step, const Tensor& weights, const Tensor& gradient,
                            const Tensor& live) const {
  const std::vector<std::int64_t>& shape = weights.shape();
  if (shape.size() != 2 || gradient.shape() != shape || live.shape() != shape)
    fail("the weights, their gradient and the live ones must be matrices of one shape");
  if (weights.type() != Type::F32 || gradient.type() != Type::F32 || live.type() != Type::Bool)
    fail("the weights and their gradient must be f32, and the live ones bool");
  if (!weights.is_writable() || !live.is_writable())
    fail("the weights and the live ones are written, but are const");
  const sparse::Matrix matrix{view_of(weights)};
  const sparse::Mask mask = sparse::refreshed_blocks(
      matrix, {view_of(gradient)}, {block_rows, block_columns}, regimen_of(*this), step);
  sparse::zero_dead_blocks(matrix, mask);
  std::byte* flag = view_of(live).data();
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    for (std::int64_t column = 0; column < shape[1]; ++column) {
      *flag++ = std::byte{mask.live[(row / block_rows * mask.columns) + (column / block_columns)]};
    }
  }
}

}  // namespace dojo
