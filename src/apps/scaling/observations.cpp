#include "apps/scaling/observations.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dojo::scaling {
namespace {

std::vector<double> without_outliers(std::vector<double> values) {
  constexpr double kOutlier = 3;
  std::ranges::sort(values);
  const double median = values[values.size() / 2];
  if (median > 0) std::erase_if(values, [&](double value) { return value > kOutlier * median; });
  return values;
}

}  // namespace

Observations::Observations(const Series& series) {
  double squares = 0;
  double shrinking = 0;
  double least = HUGE_VAL;
  for (const auto& [point, all] : series.values) {
    const std::vector<double> values = without_outliers(all);
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    points.push_back(point);
    means.push_back(mean);
    shrinking += 1 / count;
    if (mean == 0) continue;
    least = std::min(least, mean);
    noise_freedom += static_cast<int>(values.size()) - 1;
    for (const double value : values) {
      squares += std::pow((value / mean) - 1, 2);
    }
  }
  for (const double mean : means) {
    scales.push_back(mean > 0 ? mean : std::isinf(least) ? 1 : least);
  }
  if (noise_freedom > 0) noise = squares / noise_freedom * shrinking / static_cast<double>(size());
}

Observations Observations::leaning_to_large() const {
  // 0 would leave errors relative, and 1 would make them absolute.
  constexpr double kLean = 0.75;
  Observations leaning = *this;
  const double largest = std::ranges::max(scales);
  double shrinking = 0;
  for (double& scale : leaning.scales) {
    const double weight = std::pow(scale / largest, kLean);
    shrinking += weight * weight;
    scale /= weight;
  }
  leaning.noise *= shrinking / static_cast<double>(size());
  return leaning;
}

}  // namespace dojo::scaling
