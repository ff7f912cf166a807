// A series as the fits see it. Noise is taken to be a share of the value, so errors are relative.
#pragma once

#include "apps/scaling/experiment.h"

namespace dojo::scaling {

struct Observations {
  explicit Observations(const Series& series);

  std::vector<Point> points;
  /// Over the repetitions, without any that is over three times their median.
  std::vector<double> means;
  /// What an error at each point is relative to: its mean, unless that is 0.
  std::vector<double> scales;
  /// The relative variance of a mean, as the repetitions tell it, and its degrees of freedom.
  double noise = 0;
  int noise_freedom = 0;

  /// The same, with the largest values counting for more than their relative errors alone would.
  Observations leaning_to_large() const;
  std::size_t size() const { return points.size(); }
};

}  // namespace dojo::scaling
