#include "apps/transport/overlap.h"

#include <Eigen/Cholesky>
#include <numbers>

#include "support/error.h"

namespace dojo::transport {
namespace {

using Matrix = Eigen::Matrix<Complex, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A lead's overlap is tried at this many wave numbers.
constexpr int kWaveNumbers = 32;

Matrix matrix_of(const Array& block) {
  return Eigen::Map<Matrix>(complexes(block), block.shape()[0], block.shape()[1]);
}

void require_positive_lead(const Matrix& diagonal, const Matrix& upper, std::string_view side) {
  for (int wave = 0; wave < kWaveNumbers; ++wave) {
    const Matrix hop = std::polar(1.0, 2 * std::numbers::pi * wave / kWaveNumbers) * upper;
    if (Eigen::LLT<Matrix>(diagonal + hop + hop.adjoint()).info() != Eigen::Success)
      fail("the overlap is not positive definite in the {} lead", side);
  }
}

}  // namespace

void require_positive_definite(const Tridiagonal& overlap) {
  Eigen::LLT<Matrix> factor;
  for (std::size_t block = 0; block < overlap.diagonal.size(); ++block) {
    Matrix rest = matrix_of(overlap.diagonal[block]);
    if (block > 0) {
      const Matrix link = matrix_of(overlap.upper[block - 1]);
      rest -= link.adjoint() * factor.solve(link);
    }
    if (factor.compute(rest).info() != Eigen::Success)
      fail("the overlap is not positive definite: that shows at block {}", block);
  }
  require_positive_lead(matrix_of(overlap.diagonal.front()), matrix_of(overlap.upper.front()),
                        "left");
  require_positive_lead(matrix_of(overlap.diagonal.back()), matrix_of(overlap.upper.back()),
                        "right");
}

}  // namespace dojo::transport
