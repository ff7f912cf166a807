#include "apps/scaling/model.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace dojo::scaling {
namespace {

/// Student's distribution function, by its finite series in the cosine of an angle.
double student_below(double t, int freedom) {
  constexpr int kNearlyNormal = 60;
  if (freedom > kNearlyNormal) return std::erfc(-t / std::numbers::sqrt2) / 2;
  const double angle = std::atan(t / std::sqrt(freedom));
  const double cosine = std::cos(angle);
  const bool is_odd = freedom % 2 == 1;
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (int power = is_odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  const double within =
      is_odd ? (angle + (std::sin(angle) * sum)) * 2 / std::numbers::pi : std::sin(angle) * sum;
  return (1 + within) / 2;
}

struct Component {
  double weight = 0;
  double centre = 0;
  double spread = 0;
  int freedom = 1;
};

double quantile_of(const std::vector<Component>& mixture, double share) {
  constexpr double kWidestSpreads = 7;
  constexpr int kBisections = 40;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double all = 0;
  for (const Component& each : mixture) {
    low = std::min(low, each.centre - (kWidestSpreads * each.spread));
    high = std::max(high, each.centre + (kWidestSpreads * each.spread));
    all += each.weight;
  }
  for (int step = 0; step < kBisections; ++step) {
    const double middle = std::midpoint(low, high);
    double below = 0;
    for (const Component& each : mixture) {
      below += each.weight * student_below((middle - each.centre) / each.spread, each.freedom);
    }
    (below < share * all ? low : high) = middle;
  }
  return std::midpoint(low, high);
}

}  // namespace

Prediction ScalingModel::predict(const Point& point) const {
  const double value = std::max(fits.front().at(point), 0.0);
  double largest = 0;
  for (const auto& [measured, values] : series.values) {
    largest = std::max(largest, fits.front().at(measured));
  }
  const double doublings = value > largest && largest > 0 ? std::log2(value / largest) : 0;
  const double unseen = value * drift * (1 + doublings);
  std::vector<Component> mixture;
  for (std::size_t number = 0; number < fits.size(); ++number) {
    const Fit& fit = fits[number];
    const double spread = std::max(std::hypot(fit.standard_error_at(point), unseen), 1e-300);
    if (std::isfinite(fit.at(point) + spread))
      mixture.push_back({weights[number], fit.at(point), spread, fit.freedom});
  }
  if (mixture.empty() || (value == 0 && largest == 0)) return {point, value, value, value};
  return {point, value, std::clamp(quantile_of(mixture, 0.05), 0.0, value),
          std::max(quantile_of(mixture, 0.95), value)};
}

}  // namespace dojo::scaling
