// Recognising a variance: a sum of squared deviations from the mean of the same terms.
#pragma once

#include <optional>

#include "core/moves/site.h"

namespace dojo {

struct Variance {
  /// `sum[j]((term - centre) ** 2)`, a part of the statement that was asked about.
  Expr squares;
  Expr term;
  Expr centre;
  /// The statement that sums the terms for the centre: an earlier one in the block, or the same.
  Site mean_site;
  /// `sum[j](term)`, as it stands there.
  Expr sum;
  /// The values of that statement's indices for which the variance uses its sum.
  Substitution mean_indices;
};

/// The first variance in an assignment. The centre may be any function of the sum.
std::optional<Variance> find_variance(const Site& site);

}  // namespace dojo
