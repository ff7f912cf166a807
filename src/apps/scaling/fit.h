// The coefficients of a shape, and how sure they are.
#pragma once

#include "apps/scaling/observations.h"
#include "apps/scaling/terms.h"

namespace dojo::scaling {

struct Fit {
  /// The first is the constant's, which is 1.
  std::vector<Term> terms;
  std::vector<double> coefficients;
  /// Theirs, row by row, and the degrees of freedom that it is estimated with.
  std::vector<double> covariance;
  int freedom = 1;
  /// The relative variance of the means around it.
  double misfit = 0;

  double at(const Point& point) const;
  double standard_error_at(const Point& point) const;
  std::string formula(const std::vector<std::string>& parameters) const;
};

Fit fit_terms(const Observations& observations, const std::vector<Term>& terms);

/// Whether it misses by more than the repetitions vary, as it does if there are none.
bool has_clear_misfit(const Fit& fit, const Observations& observations);

/// With a count's terms. Where the measurements cannot tell them apart, their coefficients stay
/// near the count's proportions, so noise never takes the leading term away.
Fit fit_like(const Observations& observations, const Fit& count);

}  // namespace dojo::scaling
