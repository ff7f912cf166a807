#include "apps/scaling/fit.h"

#include <fmt/format.h>

#include <Eigen/QR>
#include <algorithm>
#include <cmath>

namespace dojo::scaling {
namespace {

/// That a coefficient is near a value: as a measurement of it would say, with this spread.
struct Belief {
  double value = 0;
  double spread = HUGE_VAL;
};

/// The variance of a mean: from the repetitions too, unless the model misses by more than they
/// vary.
void estimate_noise(const Observations& observations, int spare_points, Fit& fit,
                    double& variance) {
  const bool pools = observations.noise_freedom > 0 && !has_clear_misfit(fit, observations);
  const int repeats = pools ? observations.noise_freedom : 0;
  fit.freedom = spare_points + repeats;
  variance = ((fit.misfit * spare_points) + (observations.noise * repeats)) / fit.freedom;
}

/// One weighted least-squares step. `variance` weighs the beliefs, and is then estimated again.
void solve(const Observations& observations, const std::vector<double>& scales,
           const std::vector<Belief>& beliefs, Fit& fit, double& variance) {
  const Eigen::Index points = std::ssize(scales);
  const Eigen::Index count = std::ssize(fit.terms);
  Eigen::MatrixXd design = Eigen::MatrixXd::Zero(points + count, count);
  Eigen::VectorXd targets(points + count);
  for (Eigen::Index point = 0; point < points; ++point) {
    targets(point) = observations.means[point] / scales[point];
    for (Eigen::Index term = 0; term < count; ++term) {
      design(point, term) = fit.terms[term].at(observations.points[point]) / scales[point];
    }
  }
  for (Eigen::Index term = 0; term < count; ++term) {
    design(points + term, term) = std::sqrt(variance) / beliefs[term].spread;
    targets(points + term) = design(points + term, term) * beliefs[term].value;
  }
  // The columns differ by many orders of magnitude.
  const Eigen::VectorXd shrink = design.colwise().norm().cwiseMax(1e-300).cwiseInverse();
  const Eigen::MatrixXd balanced = design * shrink.asDiagonal();
  const Eigen::MatrixXd inverse =
      shrink.asDiagonal() * balanced.completeOrthogonalDecomposition().pseudoInverse();
  const Eigen::VectorXd coefficients = inverse.lazyProduct(targets);
  const Eigen::VectorXd residuals = targets - design.lazyProduct(coefficients);
  const int spare_points = std::max(static_cast<int>(points - count), 1);
  fit.misfit = residuals.head(points).squaredNorm() / spare_points;
  estimate_noise(observations, spare_points, fit, variance);
  const Eigen::MatrixXd covariance = variance * inverse.lazyProduct(inverse.transpose());
  fit.coefficients.assign(coefficients.begin(), coefficients.end());
  fit.covariance.assign(covariance.data(), covariance.data() + covariance.size());
}

/// Weighing by the measurements would favour those that happen to be low, so later steps weigh by
/// the fit.
Fit fit_with(const Observations& observations, const std::vector<Term>& terms,
             const std::vector<Belief>& beliefs, int steps) {
  Fit fit{terms};
  std::vector<double> scales = observations.scales;
  double variance = observations.noise;
  for (int step = 0; step < steps; ++step) {
    solve(observations, scales, beliefs, fit, variance);
    for (std::size_t point = 0; point < scales.size(); ++point) {
      if (observations.means[point] == 0) continue;
      const double correction = fit.at(observations.points[point]) / observations.means[point];
      scales[point] = observations.scales[point] * std::clamp(correction, 0.5, 2.0);
    }
  }
  return fit;
}

/// What one of the count costs, mostly at the points where it is largest.
double unit_cost(const Observations& observations, const Fit& count) {
  double times = 0;
  double counts = 0;
  for (std::size_t point = 0; point < observations.size(); ++point) {
    times += observations.means[point];
    counts += count.at(observations.points[point]);
  }
  return counts > 0 ? times / counts : 0;
}

}  // namespace

double Fit::at(const Point& point) const {
  double total = 0;
  for (std::size_t term = 0; term < terms.size(); ++term) {
    total += coefficients[term] * terms[term].at(point);
  }
  return total;
}

double Fit::standard_error_at(const Point& point) const {
  double variance = 0;
  for (std::size_t entry = 0; entry < covariance.size(); ++entry) {
    variance += covariance[entry] * terms[entry / terms.size()].at(point) *
                terms[entry % terms.size()].at(point);
  }
  return std::sqrt(std::max(variance, 0.0));
}

std::string Fit::formula(const std::vector<std::string>& parameters) const {
  std::string text;
  for (std::size_t term = 0; term < terms.size(); ++term) {
    const double coefficient = coefficients[term];
    if (coefficient == 0) continue;
    const char* sign = coefficient < 0 ? " - " : " + ";
    if (text.empty()) sign = coefficient < 0 ? "-" : "";
    text += fmt::format("{}{:.5g}", sign, std::abs(coefficient));
    if (term > 0) text += " * " + terms[term].text(parameters);
  }
  return text.empty() ? "0" : text;
}

Fit fit_terms(const Observations& observations, const std::vector<Term>& terms) {
  std::vector<Term> all(1);
  all.insert(all.end(), terms.begin(), terms.end());
  Fit fit = fit_with(observations, all, std::vector<Belief>(all.size()), 2);
  // What rounding leaves of a constant of 0.
  if (std::abs(fit.coefficients.front()) < 1e-9 * std::ranges::min(observations.scales))
    fit.coefficients.front() = 0;
  return fit;
}

bool has_clear_misfit(const Fit& fit, const Observations& observations) {
  constexpr double kClearMisfit = 5;
  constexpr double kRoundingMisfit = 1e-12;
  return fit.misfit > (kClearMisfit * observations.noise) + kRoundingMisfit;
}

Fit fit_like(const Observations& observations, const Fit& count) {
  const double unit = unit_cost(observations, count);
  if (unit == 0) return fit_terms(observations, {});
  // The constant is mostly what no count sees, such as starting a process.
  const double least = std::ranges::min(observations.scales);
  std::vector<Belief> beliefs{{std::min(unit * count.coefficients.front(), least), 2 * least}};
  for (std::size_t term = 1; term < count.terms.size(); ++term) {
    const double expected = unit * count.coefficients[term];
    beliefs.push_back({expected, std::max(std::abs(expected), 1e-300)});
  }
  constexpr int kMostTightenings = 40;
  for (int attempt = 0;; ++attempt) {
    const Fit fit = fit_with(observations, count.terms, beliefs, 3);
    bool keeps_signs = true;
    for (std::size_t term = 1; term < beliefs.size(); ++term) {
      if (fit.coefficients[term] / beliefs[term].value > 0.01) continue;
      keeps_signs = false;
      beliefs[term].spread /= 1.5;
    }
    if (keeps_signs || attempt == kMostTightenings) return fit;
  }
}

}  // namespace dojo::scaling
