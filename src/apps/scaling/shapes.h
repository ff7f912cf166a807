// The search for the shape of a model: which terms it has.
#pragma once

#include "apps/scaling/observations.h"
#include "apps/scaling/terms.h"

namespace dojo::scaling {

/// A constant plus these terms.
struct Shape {
  std::vector<Term> terms;
  /// The logarithm of its odds against a constant, from how well it predicts each point that is
  /// left out, and from how plausible its terms are.
  double evidence = 0;
};

/// The likeliest comes first, and those that are far less likely are left out.
using Ranking = std::vector<Shape>;

/// Sums of the candidates. A count may well subtract a term, and a time seldom does.
Ranking rank_shapes(const Observations& observations, const std::vector<Term>& candidates,
                    bool is_count);

/// For each parameter, the factors that are worth trying in products.
std::vector<std::vector<Factor>> promising_factors(const Observations& observations, bool is_count);

Ranking trimmed(Ranking ranking);

}  // namespace dojo::scaling
