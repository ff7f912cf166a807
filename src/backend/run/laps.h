// Compares libraries that were timed in turn. The machine's speed drifts, so only the ratios
// within a round mean anything.
#pragma once

#include <cstddef>
#include <vector>

namespace dojo {

/// Seconds for one call, in each round.
using Laps = std::vector<double>;

/// How much slower one library is than another.
struct Gap {
  /// The median logarithm of the ratio, and its standard error.
  double loss = 0;
  double error = 0;
  std::size_t rounds = 0;

  /// Whether it is faster, by this many standard errors and by enough to matter.
  bool is_gain(double errors = 2.5) const;
};

double median_of(std::vector<double> values);
Gap gap_between(const Laps& laps, const Laps& other);

/// Whether a challenger has been timed for long enough, after `seconds`. A clear loser needs
/// little.
bool is_settled(const Laps& challenger, const Laps& leader, double seconds);

}  // namespace dojo
