// From measurements to a model of each series: the shape from what has no noise, where there is
// such a thing, and only the coefficients from the timings.
#pragma once

#include "apps/scaling/model.h"

namespace dojo::scaling {

/// Values by the names of parameters, in any letter case.
using NamedPoint = std::map<std::string, double>;

struct Questions {
  /// The metric that counts; `none` also does without the costs of MPI's routines.
  std::string prior;
  /// The count is known to be a polynomial.
  bool is_polynomial = false;
  double drift = 0;
  std::vector<NamedPoint> points;
};

struct Study {
  std::string source;
  std::vector<std::string> parameters;
  std::vector<ScalingModel> models;
  std::vector<std::string> warnings;
};

/// Fails on a series with too few points, and on a question that does not suit the experiment.
Study study(const Experiment& experiment, const Questions& questions);

/// Fails unless it gives each parameter, and no other.
Point point_for(const std::vector<std::string>& parameters, const NamedPoint& named);

}  // namespace dojo::scaling
