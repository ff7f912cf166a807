#include "apps/language/compensation.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "support/error.h"

namespace dojo::language {
namespace {

/// Of the mean of the diagonal. It keeps the rounding from trusting a small sample too far.
constexpr double kDamping = 0.02;
/// So many columns take the errors of all before them in one matrix product.
constexpr Eigen::Index kColumnsInStep = 32;

using ByRows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

ByRows whole_matrix(const MatrixRows& matrix) {
  ByRows values(matrix.rows(), matrix.columns());
  for (Eigen::Index row = 0; row < values.rows(); ++row) {
    matrix.read(row, {values.row(row).data(), static_cast<std::size_t>(values.cols())});
  }
  return values;
}

ByRows scales_for(const ByRows& values, GroupFormat format, std::span<const float> importance) {
  ByRows scales(values.rows(), values.cols() / format.group);
  const auto length = static_cast<std::size_t>(format.group);
  for (Eigen::Index row = 0; row < scales.rows(); ++row) {
    for (Eigen::Index group = 0; group < scales.cols(); ++group) {
      const Eigen::Index start = group * format.group;
      scales(row, group) = best_scale({values.row(row).data() + start, length},
                                      importance.subspan(start, length), format.type);
    }
  }
  return scales;
}

}  // namespace

Compensator::Compensator(const Array& gram) : order_(gram.shape().front()) {
  const Eigen::Index width = std::ssize(order_);
  const Eigen::Map<const Eigen::MatrixXf> sums(reinterpret_cast<const float*>(gram.data()), width,
                                               width);
  if (!sums.allFinite()) fail("its inputs are not finite on the calibration text");
  const double mean = sums.diagonal().cast<double>().mean();
  Eigen::MatrixXd damped = sums.cast<double>() / (mean > 0 ? mean : 1);
  damped.diagonal().array() += kDamping;
  for (Eigen::Index column = 0; column < width; ++column) {
    importance_.push_back(static_cast<float>(damped(column, column)));
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {},
                    [&](std::int64_t column) { return std::pair(-importance_[column], column); });

  // Cholesky's factor in the reverse order is U of U D U^T, once its diagonal is divided out.
  const std::vector<std::int64_t> reversed(order_.rbegin(), order_.rend());
  const Eigen::LLT<Eigen::MatrixXd> cholesky(damped(reversed, reversed));
  if (cholesky.info() != Eigen::Success) fail("the Gram matrix of its inputs cannot be factorised");
  const Eigen::MatrixXd upper = Eigen::MatrixXd(cholesky.matrixL()).reverse();
  feedback_.resize(width * width);
  Eigen::Map<Eigen::MatrixXf>(feedback_.data(), width, width) =
      (upper * upper.diagonal().cwiseInverse().asDiagonal()).cast<float>();
}

checkpoint::GroupedMatrix Compensator::round(const MatrixRows& matrix, GroupFormat format) const {
  const ByRows values = whole_matrix(matrix);
  const ByRows scales = scales_for(values, format, importance_);
  const Eigen::Index width = values.cols();
  const Eigen::Map<const Eigen::MatrixXf> feedback(feedback_.data(), width, width);
  Eigen::Matrix<int, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> codes(values.rows(), width);
  Eigen::MatrixXf errors(values.rows(), width);
  for (Eigen::Index start = 0; start < width; start += kColumnsInStep) {
    const Eigen::Index count = std::min(kColumnsInStep, width - start);
    const Eigen::MatrixXf owed = errors.leftCols(start) * feedback.block(0, start, start, count);
    for (Eigen::Index done = 0; done < count; ++done) {
      const Eigen::Index column = order_[start + done];
      const Eigen::VectorXf wanted =
          values.col(column) + owed.col(done) +
          errors.middleCols(start, done) * feedback.col(start + done).segment(start, done);
      for (Eigen::Index row = 0; row < values.rows(); ++row) {
        const float scale = scales(row, column / format.group);
        codes(row, column) = code_for(wanted(row), scale, format.type);
        errors(row, start + done) =
            values(row, column) - (scale * static_cast<float>(codes(row, column)));
      }
    }
  }
  const checkpoint::GroupedMatrix rounded = empty_matrix(values.rows(), width, format);
  for (Eigen::Index row = 0; row < values.rows(); ++row) {
    store_row(rounded, row, {codes.row(row).data(), static_cast<std::size_t>(width)},
              {scales.row(row).data(), static_cast<std::size_t>(scales.cols())});
  }
  return rounded;
}

}  // namespace dojo::language
