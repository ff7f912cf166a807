// Where a quantised model's error comes from, and how it grows from stage to stage. The
// decomposition is that of "Beyond Outliers" (arXiv 2509.23500).
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dojo::language {

/// Each is a mean over rows.
struct Outliers {
  double kurtosis = 0;
  double max_to_median = 0;
};

struct MatrixReport {
  /// In the checkpoint.
  std::string name;
  int bits = 0;
  /// What it alone adds at its stage's output, times the gains of the later stages.
  double final_error = 0;
  Outliers weights;
  /// A table that is only looked up has none.
  std::optional<Outliers> inputs;
};

/// An error is a squared distance over the squared length of the exact output, averaged over
/// tokens.
struct StageReport {
  std::string name;
  /// The three add up to the total.
  double inherited = 0;
  double added = 0;
  double interaction = 0;
  double total = 0;
  /// The inherited error over the total before it, if there was any.
  std::optional<double> gain;
  /// Of the exact output.
  Outliers outliers;
  /// Those that are rounded.
  std::vector<MatrixReport> matrices;
};

/// Of a decoder, in nats a token.
struct PredictionReport {
  double divergence = 0;
  double loss_before = 0;
  double loss_after = 0;
};

struct ErrorReport {
  std::size_t tokens = 0;
  std::vector<StageReport> stages;
  std::optional<PredictionReport> predictions;

  double final_error() const { return stages.back().total; }
};

/// An HTML page.
std::string render_error_page(const std::string& model, const ErrorReport& report);

}  // namespace dojo::language
