// A formula for one series, and what it predicts.
#pragma once

#include "apps/scaling/fit.h"

namespace dojo::scaling {

struct Prediction {
  Point point;
  double value = 0;
  /// The 90% interval of the expected value.
  double low = 0;
  double high = 0;
};

struct ScalingModel {
  Series series;
  /// Where its shape came from, as in `the count of instructions`.
  std::string basis;
  /// The formula is the first. The others are nearly as likely, and widen the interval.
  std::vector<Fit> fits;
  std::vector<double> weights;
  /// A relative error that no fit can see, for each doubling beyond the measured values.
  double drift = 0;
  std::vector<Prediction> predictions;

  Prediction predict(const Point& point) const;
};

}  // namespace dojo::scaling
