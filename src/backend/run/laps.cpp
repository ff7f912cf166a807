#include "backend/run/laps.h"

#include <algorithm>
#include <cmath>

namespace dojo {
namespace {

constexpr std::size_t kFewestRounds = 3;

}  // namespace

bool Gap::is_gain(double errors) const {
  constexpr double kSmallestGain = 0.004;
  return rounds >= kFewestRounds && loss + (errors * error) < -kSmallestGain;
}

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Gap gap_between(const Laps& laps, const Laps& other) {
  Gap gap{.rounds = std::min(laps.size(), other.size())};
  if (gap.rounds == 0) return gap;
  std::vector<double> losses;
  for (std::size_t round = 0; round < gap.rounds; ++round) {
    losses.push_back(std::log(laps[round] / other[round]));
  }
  gap.loss = median_of(losses);
  for (double& loss : losses) {
    loss = std::abs(loss - gap.loss);
  }
  // For normal noise. A few rounds may agree by chance, so they are given some more.
  constexpr double kErrorPerDeviation = 1.86;
  constexpr double kChanceAgreement = 0.03;
  const auto rounds = static_cast<double>(gap.rounds);
  gap.error =
      ((kErrorPerDeviation * median_of(losses)) + (kChanceAgreement / rounds)) / std::sqrt(rounds);
  return gap;
}

bool is_settled(const Laps& challenger, const Laps& leader, double seconds) {
  // Any less could lie within one disturbance.
  constexpr double kShortest = 0.006;
  constexpr double kUsual = 0.05;
  constexpr double kLongest = 0.2;
  constexpr double kClosePrecision = 0.006;
  if (challenger.empty() || seconds < kShortest) return false;
  const Gap gap = gap_between(challenger, leader);
  if (gap.rounds < kFewestRounds) {
    const double best_ratio = std::ranges::min(challenger) / std::ranges::min(leader);
    return best_ratio > (gap.rounds == 1 ? 1.4 : 1.12);
  }
  if (gap.loss - (2 * gap.error) > 0.03) return true;
  if (seconds < kUsual) return false;
  const bool may_win = gap.loss - gap.error < 0 && gap.error > kClosePrecision;
  return !may_win || seconds >= kLongest;
}

}  // namespace dojo
