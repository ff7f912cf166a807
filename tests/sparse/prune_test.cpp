#include "core/sparse/prune.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

namespace dojo::sparse {
namespace {

using testing::ElementsAre;

Array floats(std::int64_t rows, const std::vector<double>& values) {
  const Array array(Type::F32, {rows, std::ssize(values) / rows});
  for (std::int64_t position = 0; position < array.count(); ++position) {
    array.set_real(position, values[position]);
  }
  return array;
}

std::vector<double> elements(const Array& array) {
  std::vector<double> values;
  values.reserve(array.count());
  for (std::int64_t position = 0; position < array.count(); ++position) {
    values.push_back(array.real(position));
  }
  return values;
}

TEST(Mask, FindsTheSameBlocksInAMatrixAndInItsTranspose) {
  const Matrix plain{floats(3, {0, -0.0, 1, 0, 0, 0, 2, 0, 0})};
  const Matrix turned{floats(3, {0, 0, 2, 0, 0, 0, 1, 0, 0}), true};
  for (const Matrix& matrix : {plain, turned}) {
    const Mask mask = nonzero_blocks(matrix, {2, 1});
    EXPECT_THAT(mask.live, ElementsAre(0, 0, 1, 1, 0, 0));
    EXPECT_THAT(coarsened(matrix, mask, {2, 2}).live, ElementsAre(0, 1, 1, 0));
    EXPECT_DOUBLE_EQ(sparsity_of(matrix, mask), 6.0 / 9);
  }
}

TEST(Mask, StoresBlocksByColumnsWithZerosBeyondTheEdge) {
  const Matrix matrix{floats(5, {1, 2, 0, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5})};
  const StoredBlocks stored = store_turned(matrix, nonzero_blocks(matrix, {2, 2}));
  EXPECT_THAT(elements(stored.values), ElementsAre(1, 3, 2, 4, 5, 0, 0, 0));
  EXPECT_THAT(elements(stored.columns), ElementsAre(0, 1));
  EXPECT_THAT(elements(stored.starts), ElementsAre(0, 1, 1, 2));
}

TEST(Pruning, ABlockAtTheEdgeCompetesByItsMeanSquare) {
  const Matrix matrix{floats(1, {3, -3, 1, 1, 3.5})};
  const Mask mask = largest_blocks(matrix, {1, 2}, 0.6);
  zero_dead_blocks(matrix, mask);
  EXPECT_THAT(elements(matrix.data), ElementsAre(0, 0, 0, 0, 3.5));
}

TEST(Pruning, KeepsOneBlockAtLeastAndHidesNoNan) {
  EXPECT_THAT(largest_blocks({floats(1, {9, NAN, 1})}, {1, 1}, 0.99).live, ElementsAre(0, 1, 0));
}

TEST(Regimen, SparsityRisesOnACubicAndTheLastRefreshIsAtTheEnd) {
  const Regimen regimen{.sparsity = 0.8, .start = 10, .end = 110, .every = 30, .regrowth = 0.2};
  EXPECT_EQ(regimen.sparsity_at(10), 0);
  EXPECT_DOUBLE_EQ(regimen.sparsity_at(60), 0.7);
  EXPECT_EQ(regimen.sparsity_at(500), 0.8);
  EXPECT_DOUBLE_EQ(regimen.regrowth_at(60), 0.1);
  EXPECT_EQ(regimen.regrowth_at(110), 0);
  std::vector<std::int64_t> refreshes;
  for (std::int64_t step = 0; step < 200; ++step) {
    if (regimen.refreshes_after(step)) refreshes.push_back(step);
  }
  EXPECT_THAT(refreshes, ElementsAre(40, 70, 100, 110));
}

TEST(Regimen, GradientsChooseAmongTheBlocksThatWeightsDidNot) {
  const Regimen regimen{.sparsity = 4.0 / 7, .end = 2, .regrowth = 0.5};
  const Matrix weights{floats(1, {8, 7, 6, 5, 0, 0, 0, 0})};
  const Matrix gradient{floats(1, {9, 0, 0, 1, 0, 0, -2, 0})};
  EXPECT_THAT(refreshed_blocks(weights, gradient, {1, 1}, regimen, 1).live,
              ElementsAre(1, 1, 1, 0, 0, 0, 1, 0));
}

}  // namespace
}  // namespace dojo::sparse
