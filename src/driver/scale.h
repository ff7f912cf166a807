// How a kernel's or a model's time grows: its shape from the work and traffic that Dojo counts,
// and its coefficients from a few timings.
#pragma once

#include "driver/source.h"
#include "scaling/design.h"
#include "scaling/study.h"

namespace dojo {

struct ScaleRequest {
  std::vector<scaling::Variation> variations;
  std::vector<scaling::NamedPoint> predictions;
  int repeats = 5;
};

/// One library is timed at all the points: the one that is optimised for the largest prediction.
scaling::Study study_scaling(const Source& source, const Options& options,
                             const ScaleRequest& request);

}  // namespace dojo
