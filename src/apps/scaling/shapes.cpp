#include "apps/scaling/shapes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace dojo::scaling {
namespace {

using Column = std::vector<double>;

constexpr std::size_t kMostTerms = 5;
constexpr std::size_t kMostRanked = 60;
constexpr double kLeastOdds = 1e-3;
/// Errors below this come of the digits that a number was written with.
constexpr double kRounding = 1e-7;
constexpr double kOddsOfAnotherTerm = 0.3;
constexpr double kOddsOfSubtracting = 0.02;

double dot(const Column& first, const Column& second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

/// A least-squares fit as an orthonormal basis, to which a term is added in one pass. The error at
/// a point that is left out is its residual over one less its leverage, so nothing is fitted again.
struct Projection {
  std::vector<Column> basis;
  Column residuals;
  Column leverages;

  /// Makes the column a new direction. False if it is none.
  bool orthonormalise(Column& column) const {
    const double before = dot(column, column);
    for (const Column& direction : basis) {
      const double overlap = dot(direction, column);
      for (std::size_t point = 0; point < column.size(); ++point) {
        column[point] -= overlap * direction[point];
      }
    }
    const double after = dot(column, column);
    if (!(after > 1e-18 * before) || !std::isfinite(after)) return false;
    const double scale = 1 / std::sqrt(after);
    for (double& element : column) {
      element *= scale;
    }
    return true;
  }

  /// The mean square of the errors at points that are left out.
  double error_with(const Column& direction, double coefficient) const {
    double total = 0;
    for (std::size_t point = 0; point < direction.size(); ++point) {
      const double slack = 1 - leverages[point] - (direction[point] * direction[point]);
      const double error =
          (residuals[point] - (coefficient * direction[point])) / std::max(slack, 1e-6);
      total += error * error;
    }
    return total / static_cast<double>(direction.size());
  }

  void add(const Column& direction) {
    const double coefficient = dot(direction, residuals);
    for (std::size_t point = 0; point < direction.size(); ++point) {
      residuals[point] -= coefficient * direction[point];
      leverages[point] += direction[point] * direction[point];
    }
    basis.push_back(direction);
  }
};

/// Grows sums a term at a time, and keeps the best few of each length.
class BeamSearch {
 public:
  BeamSearch(const Observations& observations, const std::vector<Term>& candidates, bool is_count)
      : observations_(observations),
        is_count_(is_count),
        floor_(observations.noise + (kRounding * kRounding)) {
    double all = 0;
    for (const Term& term : candidates) {
      const Column column = column_of(term);
      if (!std::isfinite(dot(column, column))) continue;
      candidates_.push_back({term, column, term.plausibility()});
      all += term.plausibility();
    }
    for (Candidate& candidate : candidates_) {
      candidate.prior = std::log(candidate.prior / all);
    }
    count_freedom();
    root_.leverages.resize(observations.size());
    for (std::size_t point = 0; point < observations.size(); ++point) {
      root_.residuals.push_back(observations.means[point] / observations.scales[point]);
    }
    Column constant = column_of({});
    root_.orthonormalise(constant);
    constant_error_ = root_.error_with(constant, dot(constant, root_.residuals));
    root_.add(constant);
  }

  Ranking run() {
    std::vector<Sum> beam{{.error = constant_error_}};
    Ranking ranking{{}};
    // With fewer than two points to spare, anything would fit.
    const std::size_t points = observations_.size();
    const std::size_t longest = points < 3 ? 0 : std::clamp<std::size_t>(points - 3, 1, kMostTerms);
    for (std::size_t length = 1; length <= longest && !beam.empty(); ++length) {
      beam = extended(beam, length == 1 ? kFirstWidth : kMostRanked);
      for (std::size_t number = 0; number < std::min(beam.size(), kMostRanked); ++number) {
        ranking.push_back(shape_of(beam[number]));
      }
      if (beam.empty() || beam.front().error < kWithinNoise * floor_) break;
      // A pair may be exact though neither of its terms does well alone.
      if (length > 1) beam.resize(std::min(beam.size(), kLaterWidth));
      if (length == 1 && !is_count_ && points > 8)
        beam.resize(std::min(beam.size(), 2 * kLaterWidth));
    }
    return trimmed(std::move(ranking));
  }

 private:
  static constexpr std::size_t kFirstWidth = 128;
  static constexpr std::size_t kLaterWidth = 8;
  static constexpr double kWithinNoise = 3;

  struct Candidate {
    Term term;
    Column column;
    double prior = 0;
  };
  struct Sum {
    std::vector<std::size_t> members;
    double prior = 0;
    double error = 0;
    double evidence = 0;
  };

  /// Where a model is wrong along one parameter it is wrong alike on every line of a grid, so a
  /// grid of timings says less than its number of points.
  void count_freedom() {
    std::size_t distinct = 1;
    for (std::size_t parameter = 0; parameter < observations_.points.front().size(); ++parameter) {
      std::set<double> values;
      for (const Point& point : observations_.points) {
        values.insert(point[parameter]);
      }
      most_factors_.push_back(std::max<std::size_t>(values.size(), 4) - 3);
      distinct += values.size() - 1;
    }
    if (!is_count_)
      independence_ =
          std::min(static_cast<double>(distinct) / static_cast<double>(observations_.size()), 1.0);
  }

  /// For each degree of freedom. What is within the noise is independent from point to point.
  double closeness(double error) const {
    const double within_noise = std::min(error, kWithinNoise * floor_);
    return -std::lerp(std::log(within_noise + (floor_ / 4)), std::log(error + (floor_ / 4)),
                      independence_);
  }

  /// With as many factors of a parameter as it has values, anything would fit.
  bool has_room_for(const Sum& sum, const Term& term) const {
    for (std::size_t parameter = 0; parameter < most_factors_.size() && !is_count_; ++parameter) {
      if (sum.members.size() < most_factors_[parameter]) continue;
      std::set<Factor> factors{Factor{}, term.factors[parameter]};
      for (const std::size_t member : sum.members) {
        factors.insert(candidates_[member].term.factors[parameter]);
      }
      if (factors.size() - 1 > most_factors_[parameter]) return false;
    }
    return true;
  }

  Column column_of(const Term& term) const {
    Column column;
    for (std::size_t point = 0; point < observations_.size(); ++point) {
      column.push_back(term.at(observations_.points[point]) / observations_.scales[point]);
    }
    return column;
  }

  std::vector<Sum> extended(const std::vector<Sum>& beam, std::size_t width) const {
    std::multimap<double, Sum> kept;
    std::set<std::vector<std::size_t>> seen;
    for (const Sum& sum : beam) {
      extend(sum, [&](double evidence, const auto& make) {
        if (kept.size() == width && evidence <= kept.begin()->first) return;
        Sum longer = make();
        if (!seen.insert(longer.members).second) return;
        kept.emplace(evidence, std::move(longer));
        if (kept.size() > width) kept.erase(kept.begin());
      });
    }
    std::vector<Sum> sums;
    for (auto& [evidence, sum] : kept) {
      sums.push_back(std::move(sum));
    }
    std::ranges::reverse(sums);
    return sums;
  }

  /// Offers each sum of one more term: its evidence, and a way to make it.
  template <class Offer>
  void extend(const Sum& sum, const Offer& offer) const {
    Projection projection = root_;
    Column direction;
    for (const std::size_t member : sum.members) {
      direction = candidates_[member].column;
      if (projection.orthonormalise(direction)) projection.add(direction);
    }
    const auto freedom = static_cast<double>(observations_.size() - sum.members.size() - 2);
    const double step = sum.members.empty() ? 0 : std::log(kOddsOfAnotherTerm);
    for (std::size_t number = 0; number < candidates_.size(); ++number) {
      if (std::ranges::count(sum.members, number) > 0 ||
          !has_room_for(sum, candidates_[number].term))
        continue;
      direction = candidates_[number].column;
      if (!projection.orthonormalise(direction)) continue;
      const double coefficient = dot(direction, projection.residuals);
      const double error = projection.error_with(direction, coefficient);
      const double prior = sum.prior + step + candidates_[number].prior +
                           (coefficient < 0 && !is_count_ ? std::log(kOddsOfSubtracting) : 0);
      const double evidence =
          prior + (freedom / 2 * (closeness(error) - closeness(constant_error_)));
      offer(evidence, [&] {
        Sum longer{sum.members, prior, error, evidence};
        longer.members.insert(std::ranges::upper_bound(longer.members, number), number);
        return longer;
      });
    }
  }

  Shape shape_of(const Sum& sum) const {
    Shape shape{.evidence = sum.evidence};
    for (const std::size_t member : sum.members) {
      shape.terms.push_back(candidates_[member].term);
    }
    return shape;
  }

  const Observations& observations_;
  bool is_count_;
  /// A smaller error than this is luck.
  double floor_;
  std::vector<Candidate> candidates_;
  std::vector<std::size_t> most_factors_;
  double independence_ = 1;
  Projection root_;
  double constant_error_ = 0;
};

/// The longest runs of points along one parameter, as series of that parameter alone.
std::vector<Observations> lines_along(const Observations& observations, std::size_t parameter) {
  constexpr std::size_t kMostLines = 5;
  std::map<Point, Series, std::greater<>> groups;
  std::size_t longest = 3;
  for (std::size_t number = 0; number < observations.size(); ++number) {
    Point others = observations.points[number];
    const double own = std::exchange(others[parameter], 0);
    groups[others].values[{own}] = {observations.means[number]};
    longest = std::max(longest, groups[others].values.size());
  }
  std::vector<Observations> lines;
  for (const auto& [others, line] : groups) {
    if (line.values.size() < longest || lines.size() == kMostLines) continue;
    lines.emplace_back(line).noise = observations.noise;
  }
  return lines;
}

std::vector<Factor> factors_along(const Observations& observations, std::size_t parameter,
                                  std::size_t most, bool is_count) {
  const std::vector<Observations> lines = lines_along(observations, parameter);
  if (lines.empty())
    return {kLinear, {2, 1, 0}, kLogarithm, {1, 1, 1}, {-1, 1, 0}, {1, 2, 0}, {3, 1, 0}};
  std::map<Factor, double> support{{kLinear, 1e-9}};
  for (const Observations& line : lines) {
    const Ranking ranking = rank_shapes(line, products_of({usual_factors()}), is_count);
    for (const Shape& shape : ranking) {
      for (const Term& term : shape.terms) {
        support[term.factors.front()] += std::exp(shape.evidence - ranking.front().evidence);
      }
    }
  }
  std::vector<Factor> factors;
  for (const auto& [factor, weight] : support) {
    factors.push_back(factor);
  }
  std::ranges::sort(factors, {}, [&](const Factor& factor) { return -support.at(factor); });
  factors.resize(std::min(factors.size(), most));
  return factors;
}

}  // namespace

Ranking rank_shapes(const Observations& observations, const std::vector<Term>& candidates,
                    bool is_count) {
  return BeamSearch(observations, candidates, is_count).run();
}

std::vector<std::vector<Factor>> promising_factors(const Observations& observations,
                                                   bool is_count) {
  const std::size_t parameters = observations.points.front().size();
  if (parameters == 1) return {usual_factors()};
  std::vector<std::vector<Factor>> factors(parameters);
  for (std::size_t parameter = 0; parameter < parameters; ++parameter) {
    const auto differs = [&](const Point& point) {
      return point[parameter] != observations.points.front()[parameter];
    };
    if (std::ranges::none_of(observations.points, differs)) continue;
    factors[parameter] = factors_along(observations, parameter, 12 / parameters, is_count);
  }
  return factors;
}

Ranking trimmed(Ranking ranking) {
  std::ranges::sort(ranking, std::greater<>(), &Shape::evidence);
  const double least = ranking.front().evidence + std::log(kLeastOdds);
  std::erase_if(ranking, [&](const Shape& shape) { return shape.evidence < least; });
  ranking.resize(std::min(ranking.size(), kMostRanked));
  return ranking;
}

}  // namespace dojo::scaling
