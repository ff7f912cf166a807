#include "apps/language/error_analysis.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "support/error.h"

namespace dojo::language {
namespace {

using FloatRow = Eigen::Map<const Eigen::ArrayXf>;

FloatRow row_of(const Array& matrix, std::int64_t row) {
  const std::int64_t width = matrix.shape()[1];
  return {reinterpret_cast<const float*>(matrix.data()) + (row * width), width};
}

/// A row of zeros has no ratios, and is left out.
class MeanOfRatios {
 public:
  void add(double above, double below) {
    if (below == 0) return;
    total_ += above / below;
    ++count_;
  }
  double mean() const { return count_ > 0 ? total_ / count_ : 0; }

 private:
  double total_ = 0;
  double count_ = 0;
};

class OutlierTally {
 public:
  void add(const Array& matrix) {
    for (std::int64_t number = 0; number < matrix.shape()[0]; ++number) {
      const FloatRow row = row_of(matrix, number);
      const Eigen::ArrayXd squares = (row - row.mean()).cast<double>().square();
      kurtosis_.add(squares.square().mean(), squares.mean() * squares.mean());
      Eigen::ArrayXf sizes = row.abs();
      const auto middle = sizes.begin() + (sizes.size() / 2);
      std::nth_element(sizes.begin(), middle, sizes.end());
      const float below =
          sizes.size() % 2 == 1 ? *middle : *std::max_element(sizes.begin(), middle);
      max_to_median_.add(sizes.maxCoeff(), (below + *middle) / 2);
    }
  }
  Outliers means() const { return {kurtosis_.mean(), max_to_median_.mean()}; }

 private:
  MeanOfRatios kurtosis_;
  MeanOfRatios max_to_median_;
};

/// Of the exact stage and the quantised one, each on the exact input and on the one that has come
/// through the quantised stages.
struct FourOutputs {
  Array exact;
  Array exact_on_moved;
  Array quantised_on_exact;
  Array quantised;
};

struct ErrorTally {
  void add(const FourOutputs& outputs) {
    for (std::int64_t row = 0; row < outputs.exact.shape()[0]; ++row) {
      const Eigen::ArrayXd exact = row_of(outputs.exact, row).cast<double>();
      const Eigen::ArrayXd both = row_of(outputs.quantised, row).cast<double>() - exact;
      const Eigen::ArrayXd apart =
          (row_of(outputs.exact_on_moved, row) - row_of(outputs.quantised_on_exact, row))
              .cast<double>();
      const double length = exact.square().sum();
      inherited.add((both + apart).square().sum() / 4, length);
      added.add((both - apart).square().sum() / 4, length);
      interaction.add(((both + apart) * (both - apart)).sum() / 2, length);
      total.add(both.square().sum(), length);
    }
  }

  MeanOfRatios inherited;
  MeanOfRatios added;
  MeanOfRatios interaction;
  MeanOfRatios total;
};

class PredictionTally {
 public:
  void add(const Array& exact, const Array& quantised, const Array& tokens) {
    for (std::int64_t row = 0; row + 1 < tokens.count(); ++row) {
      const Eigen::ArrayXf before = log_softmax(row_of(exact, row));
      const Eigen::ArrayXf after = log_softmax(row_of(quantised, row));
      divergence_.add((before.exp() * (before - after)).cast<double>().sum(), 1);
      before_.add(-before[tokens.integer(row + 1)], 1);
      after_.add(-after[tokens.integer(row + 1)], 1);
    }
  }
  PredictionReport means() const { return {divergence_.mean(), before_.mean(), after_.mean()}; }

 private:
  static Eigen::ArrayXf log_softmax(const FloatRow& logits) {
    const Eigen::ArrayXf shifted = logits - logits.maxCoeff();
    const Eigen::ArrayXf weights = shifted.exp();
    return shifted - static_cast<float>(std::log(weights.cast<double>().sum()));
  }

  MeanOfRatios divergence_;
  MeanOfRatios before_;
  MeanOfRatios after_;
};

class StageAnalyser {
 public:
  StageAnalyser(const ModelPair& models, std::size_t number)
      : models_(models),
        number_(number),
        stage_(models.exact[number]),
        exact_(weights_of(stage_, models.blueprint.tensors, models.checkpoint)),
        quantised_(exact_),
        inputs_(stage_.taps.size()) {
    for (const std::string& weight : stage_.weights) {
      const auto rounded = models.rounded(models.blueprint.tensors.at(weight));
      if (!rounded) continue;
      quantised_[weight] = rounded->values;
      matrices_.push_back({weight, rounded->bits});
    }
  }

  /// Replaces each input by its output.
  void advance(Array& exact_input, Array& moved_input) {
    const Stages::Outputs exact = models_.exact.run(number_, exact_, exact_input);
    const FourOutputs outputs{exact.result, models_.exact.run(number_, exact_, moved_input).result,
                              models_.quantised.run(number_, quantised_, exact_input).result,
                              models_.quantised.run(number_, quantised_, moved_input).result};
    errors_.add(outputs);
    outliers_.add(exact.result);
    for (std::size_t tap = 0; tap < inputs_.size(); ++tap) {
      inputs_[tap].add(exact.tapped[tap]);
    }
    for (Matrix& matrix : matrices_) {
      add_error_alone(matrix, exact_input, exact.result);
    }
    exact_input = outputs.exact;
    moved_input = outputs.quantised;
  }

  /// Its matrices' errors are yet to be carried to the end.
  StageReport report(double error_before) const {
    StageReport report{stage_.name, errors_.inherited.mean(), errors_.added.mean(),
                       errors_.interaction.mean(), errors_.total.mean()};
    if (!std::isfinite(report.total))
      fail("the output of {} is not finite on the calibration text", stage_.name);
    if (error_before > 0) report.gain = report.inherited / error_before;
    report.outliers = outliers_.means();
    for (const Matrix& matrix : matrices_) {
      report.matrices.push_back(report_of(matrix));
    }
    return report;
  }

 private:
  struct Matrix {
    std::string weight;
    int bits = 0;
    MeanOfRatios error;
  };

  void add_error_alone(Matrix& matrix, const Array& input, const Array& exact) {
    NamedArrays weights = exact_;
    weights[matrix.weight] = quantised_.at(matrix.weight);
    const Array moved = models_.exact.run(number_, weights, input).result;
    for (std::int64_t row = 0; row < exact.shape()[0]; ++row) {
      matrix.error.add((row_of(moved, row) - row_of(exact, row)).square().sum(),
                       row_of(exact, row).square().sum());
    }
  }

  MatrixReport report_of(const Matrix& matrix) const {
    OutlierTally weights;
    weights.add(exact_.at(matrix.weight));
    MatrixReport report{models_.blueprint.tensors.at(matrix.weight).name, matrix.bits,
                        matrix.error.mean(), weights.means()};
    for (std::size_t tap = 0; tap < inputs_.size(); ++tap) {
      if (std::ranges::count(stage_.taps[tap], matrix.weight) > 0)
        report.inputs = inputs_[tap].means();
    }
    return report;
  }

  const ModelPair& models_;
  std::size_t number_;
  const Stage& stage_;
  NamedArrays exact_;
  NamedArrays quantised_;
  std::vector<Matrix> matrices_;
  ErrorTally errors_;
  OutlierTally outliers_;
  std::vector<OutlierTally> inputs_;
};

void carry_to_end(std::vector<StageReport>& stages) {
  double later_gains = 1;
  for (StageReport& stage : stages | std::views::reverse) {
    for (MatrixReport& matrix : stage.matrices) {
      matrix.final_error *= later_gains;
    }
    later_gains *= stage.gain.value_or(1);
  }
}

}  // namespace

ErrorReport analyse_errors(const ModelPair& models, const std::vector<Array>& windows) {
  ErrorReport report{.tokens = windows.size() * windows.front().count()};
  std::vector<Array> exact = windows;
  std::vector<Array> moved = windows;
  PredictionTally predictions;
  const bool predicts = !models.blueprint.architecture.is_encoder;
  for (std::size_t number = 0; number < models.exact.size(); ++number) {
    StageAnalyser analyser(models, number);
    for (std::size_t at = 0; at < windows.size(); ++at) {
      analyser.advance(exact[at], moved[at]);
      if (number + 1 < models.exact.size()) continue;
      if (predicts) predictions.add(exact[at], moved[at], windows[at]);
      exact[at] = moved[at] = {};
    }
    report.stages.push_back(analyser.report(number > 0 ? report.final_error() : 0));
  }
  carry_to_end(report.stages);
  if (predicts) report.predictions = predictions.means();
  return report;
}

}  // namespace dojo::language
