// How a model's loss falls with its parameters: L = A / (rho N)^alpha + E. A precision's
// efficiency, rho, is the share of the parameters that it leaves effective.
#pragma once

#include <optional>

#include "apps/scaling/read/read.h"

namespace dojo::scaling {

struct TrainedModel {
  double parameters = 0;
  double loss = 0;
  /// Among those of its law.
  std::size_t precision = 0;
};

struct Precision {
  std::string name;
  double efficiency = 1;
  /// Its standard deviation over the fits that leave out one size each, if those can be made.
  std::optional<double> spread;
};

struct LossLaw {
  /// What its models have in common, such as the optimiser. It may be empty.
  std::string group;
  std::vector<TrainedModel> models;
  /// The first is the reference.
  std::vector<Precision> precisions;
  double scale = 0;
  double exponent = 0;
  double floor = 0;

  double loss_at(double parameters, std::size_t precision) const;
  std::string formula() const;
};

/// One for each group in a CSV file. The last column that names a region is the precision.
std::vector<LossLaw> fit_loss_laws(std::string text, const std::string& file, Columns columns);

std::string render_law_page(const std::string& source, const std::vector<LossLaw>& laws);

}  // namespace dojo::scaling
