// How a kernel's or a model's time grows: its shape from the work and traffic that Dojo counts,
// and its coefficients from a few timings.
#pragma once

#include "apps/scaling/design.h"
#include "apps/scaling/study.h"
#include "dojo/options.h"

namespace dojo::scaling {

struct ScaleRequest {
  std::vector<Variation> variations;
  std::vector<NamedPoint> predictions;
  int repeats = 5;
};

/// One library is timed at all the points: the one that is optimised for the largest prediction.
Study study_kernel(const std::string& file, const Options& options, const ScaleRequest& request);

}  // namespace dojo::scaling
