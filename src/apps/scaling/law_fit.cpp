#include "apps/scaling/law_fit.h"

#include <Eigen/Dense>
#include <algorithm>
#include <cmath>
#include <set>

namespace dojo::scaling {
namespace {

constexpr double kHuberDelta = 1e-3;
/// The unknowns are the logarithms of the falling term at the middle size, of the exponent and of
/// the floor, and then of each efficiency but the first.
constexpr Eigen::Index kSharedUnknowns = 3;

class LawFitter {
 public:
  explicit LawFitter(const LossLaw& law)
      : models_(law.models), unknowns_(kSharedUnknowns + std::ssize(law.precisions) - 1) {
    for (const TrainedModel& model : models_) {
      middle_ += std::log(model.parameters) / static_cast<double>(models_.size());
    }
  }

  /// The valley is long and flat, so the search starts at several places along it.
  Eigen::VectorXd best() const {
    const double lowest = std::ranges::min(models_, {}, &TrainedModel::loss).loss;
    Eigen::VectorXd best;
    for (const double exponent : {0.1, 0.3, 0.6}) {
      for (const double share : {0.2, 0.5, 0.8}) {
        Eigen::VectorXd start = Eigen::VectorXd::Zero(unknowns_);
        start.head(kSharedUnknowns) << std::log((1 - share) * lowest), std::log(exponent),
            std::log(share * lowest);
        const Eigen::VectorXd found = descend(start);
        if (best.size() == 0 || cost(found) < cost(best)) best = found;
      }
    }
    return best;
  }

  /// Levenberg and Marquardt's method, on squares that are weighted afresh at each step.
  Eigen::VectorXd descend(Eigen::VectorXd point) const {
    constexpr int kMostSteps = 2000;
    constexpr double kMostDamping = 1e6;
    constexpr double kLeastGain = 1e-12;
    double damping = 1e-3;
    for (int step = 0; step < kMostSteps && damping < kMostDamping; ++step) {
      Eigen::MatrixXd normal = damping * Eigen::MatrixXd::Identity(unknowns_, unknowns_);
      Eigen::VectorXd pull = Eigen::VectorXd::Zero(unknowns_);
      for (const TrainedModel& model : models_) {
        Eigen::VectorXd slopes = Eigen::VectorXd::Zero(unknowns_);
        const double miss = residual(point, model, &slopes);
        const double weight = kHuberDelta / std::max(std::abs(miss), kHuberDelta);
        normal += weight * slopes * slopes.transpose();
        pull -= weight * miss * slopes;
      }
      const Eigen::VectorXd next = point + normal.ldlt().solve(pull);
      const double gain = 1 - (cost(next) / cost(point));
      damping *= gain > 0 ? 0.3 : 10;
      if (gain > 0) point = next;
      if (gain > 0 && gain < kLeastGain) break;
    }
    return point;
  }

  void store(const Eigen::VectorXd& point, LossLaw& law) const {
    law.exponent = std::exp(point[1]);
    law.scale = std::exp(point[0] + (law.exponent * middle_));
    law.floor = std::exp(point[2]);
    for (std::size_t number = 1; number < law.precisions.size(); ++number) {
      law.precisions[number].efficiency = std::exp(point[place_of(number)]);
    }
  }

  static Eigen::Index place_of(std::size_t precision) {
    return kSharedUnknowns + static_cast<Eigen::Index>(precision) - 1;
  }

 private:
  double residual(const Eigen::VectorXd& point, const TrainedModel& model,
                  Eigen::VectorXd* slopes = nullptr) const {
    const double size = std::log(model.parameters) - middle_ +
                        (model.precision > 0 ? point[place_of(model.precision)] : 0);
    const double exponent = std::exp(point[1]);
    const double falling = std::exp(point[0] - (exponent * size));
    const double loss = falling + std::exp(point[2]);
    if (slopes != nullptr) {
      const double share = falling / loss;
      slopes->head(kSharedUnknowns) << share, -share * exponent * size, 1 - share;
      if (model.precision > 0) (*slopes)[place_of(model.precision)] = -share * exponent;
    }
    return std::log(loss / model.loss);
  }

  double cost(const Eigen::VectorXd& point) const {
    double total = 0;
    for (const TrainedModel& model : models_) {
      const double miss = std::abs(residual(point, model));
      total += miss <= kHuberDelta ? miss * miss / 2 : kHuberDelta * (miss - (kHuberDelta / 2));
    }
    return total;
  }

  const std::vector<TrainedModel>& models_;
  Eigen::Index unknowns_;
  double middle_ = 0;
};

void add_spreads(LossLaw& law) {
  // With more sizes, each fit leaves out several.
  constexpr std::size_t kMostFolds = 10;
  std::map<double, std::size_t> folds;
  for (const TrainedModel& model : law.models) {
    folds.emplace(model.parameters, 0);
  }
  for (std::size_t number = 0; auto& [size, fold] : folds) {
    fold = number++ % kMostFolds;
  }
  Eigen::ArrayXXd efficiencies(std::min(folds.size(), kMostFolds), law.precisions.size());
  for (Eigen::Index fold = 0; fold < efficiencies.rows(); ++fold) {
    LossLaw part = law;
    std::erase_if(part.models, [&](const TrainedModel& model) {
      return std::cmp_equal(folds.at(model.parameters), fold);
    });
    if (!determines_law(part)) return;
    const LawFitter fitter(part);
    fitter.store(fitter.best(), part);
    for (Eigen::Index number = 0; number < efficiencies.cols(); ++number) {
      efficiencies(fold, number) = part.precisions[number].efficiency;
    }
  }
  for (Eigen::Index number = 1; number < efficiencies.cols(); ++number) {
    const Eigen::ArrayXd each = efficiencies.col(number);
    law.precisions[number].spread = std::sqrt((each - each.mean()).square().mean());
  }
}

}  // namespace

bool determines_law(const LossLaw& law) {
  std::vector<std::set<double>> sizes(law.precisions.size());
  for (const TrainedModel& model : law.models) {
    sizes[model.precision].insert(model.parameters);
  }
  const auto [fewest, most] =
      std::ranges::minmax(sizes, {}, [](const std::set<double>& own) { return own.size(); });
  return !fewest.empty() && std::ssize(most) >= kSharedUnknowns;
}

void fit_law(LossLaw& law) {
  const LawFitter fitter(law);
  fitter.store(fitter.best(), law);
  if (law.precisions.size() > 1) add_spreads(law);
}

}  // namespace dojo::scaling
