#include "apps/scaling/study.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "apps/scaling/design.h"
#include "apps/scaling/mpi.h"
#include "apps/scaling/shapes.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

constexpr double kPoorFit = 0.15;

Ranking search_freely(const Observations& observations, bool is_count) {
  return rank_shapes(observations, products_of(promising_factors(observations, is_count)),
                     is_count);
}

void adopt(const Ranking& ranking, const Observations& observations, ScalingModel& model) {
  // The true shape is seldom among those searched, so the odds between them are overstated.
  constexpr double kTrust = 0.6;
  for (const Shape& shape : ranking) {
    model.fits.push_back(fit_terms(observations, shape.terms));
    model.weights.push_back(std::exp(kTrust * (shape.evidence - ranking.front().evidence)));
  }
}

/// The likeliest shape may predict an extreme, as a constant does among many ways to grow. So the
/// formula is the likeliest of those whose predictions far out are in the middle half.
void put_typical_first(ScalingModel& model) {
  constexpr double kFar = 4;
  Point far = model.series.values.rbegin()->first;
  for (double& value : far) {
    value *= kFar;
  }
  std::multimap<double, std::size_t> by_prediction;
  double all = 0;
  for (std::size_t number = 0; number < model.fits.size(); ++number) {
    const double value = model.fits[number].at(far);
    by_prediction.emplace(std::isnan(value) ? 0 : value, number);
    all += model.weights[number];
  }
  std::size_t typical = model.fits.size() - 1;
  double below = 0;
  for (const auto& [value, number] : by_prediction) {
    const double middle = (below + (model.weights[number] / 2)) / all;
    if (middle >= 0.25 && middle <= 0.75) typical = std::min(typical, number);
    below += model.weights[number];
  }
  std::swap(model.fits.front(), model.fits[typical]);
  std::swap(model.weights.front(), model.weights[typical]);
}

std::string title_of(const Series& series) {
  return fmt::format("{} of {}", in_quotes(series.metric), in_quotes(series.region));
}

class Modeller {
 public:
  Modeller(const Experiment& experiment, const Questions& questions)
      : experiment_(experiment), questions_(questions), parameters_(experiment.parameters) {
    for (const NamedPoint& named : questions.points) {
      points_.push_back(point_for(parameters_, named));
    }
    if (!questions.prior.empty() && questions.prior != "none")
      prior_ = metric_named(questions.prior);
  }

  Study run() {
    Study study{experiment_.source, parameters_};
    for (const Series& series : experiment_.series()) {
      if (prior_ && lower_case(series.metric) == lower_case(*prior_)) continue;
      check_points(series);
      ScalingModel& model =
          study.models.emplace_back(ScalingModel{.series = series, .drift = questions_.drift});
      choose_shape(model);
      check_fit(model);
      for (const Point& point : points_) {
        model.predictions.push_back(checked_prediction(model, point));
      }
    }
    if (study.models.empty()) fail("{} has no metric but the prior", experiment_.source);
    for (const auto& [warning, titles] : warnings_) {
      study.warnings.push_back(fmt::format(
          "{}{}: {}", titles.front(),
          titles.size() > 1 ? fmt::format(", and {} more", titles.size() - 1) : "", warning));
    }
    return study;
  }

 private:
  std::string metric_named(const std::string& name) const {
    std::set<std::string> metrics;
    for (const Series& series : experiment_.series()) {
      if (series.metric == name) return name;
      metrics.insert(series.metric);
    }
    std::vector<std::string> quoted;
    for (const std::string& metric : metrics) {
      if (lower_case(metric) == lower_case(name)) return metric;
      quoted.push_back(in_quotes(metric));
    }
    fail("{} has no metric {}; it has {}", experiment_.source, in_quotes(name), listed(quoted));
  }

  void check_points(const Series& series) {
    for (std::size_t parameter = 0; parameter < parameters_.size(); ++parameter) {
      const std::size_t count = values_of(series, parameter).size();
      const std::string name = printable(parameters_[parameter]);
      if (count == 1 && series.values.size() > 1) {
        warn(series, fmt::format("{} has one value, so the model says nothing of it", name));
      } else if (count < 3) {
        experiment_.fail_at_line(
            series.line,
            fmt::format(
                "{} is measured at {} of {}; a model needs at least three, and five are better",
                title_of(series), count == 1 ? "one value" : "two values", name));
      } else if (count < 5) {
        warn(series,
             fmt::format("only {} points of {} were measured; with under five the model is unsure",
                         count == 3 ? "three" : "four", name));
      }
    }
  }

  void choose_shape(ScalingModel& model) {
    Observations observations(model.series);
    const std::optional<Routine> routine =
        questions_.prior == "none" || counts_bytes(model.series.metric)
            ? std::nullopt
            : routine_in(model.series.region);
    // The lone parameter of a message between two ranks is more likely its size than their number.
    const bool is_guess = routine && routine->latency.empty() && parameters_.size() == 1 &&
                          bytes_of(model.series.region) == nullptr;
    const bool is_routine = routine && ranks_among(parameters_) && !is_guess;
    if (!is_routine && prior_ && follow_count(observations, model)) return;
    Ranking ranking = search_freely(observations, /*is_count=*/false);
    // What no shape explains is mostly lesser terms, which weigh least where the values are large.
    if (has_clear_misfit(fit_terms(observations, ranking.front().terms), observations)) {
      observations = observations.leaning_to_large();
      ranking = search_freely(observations, /*is_count=*/false);
    }
    if (is_routine) {
      follow_routine(*routine, observations, ranking, model);
      return;
    }
    model.basis = "cross-validation";
    adopt(ranking, observations, model);
    put_typical_first(model);
  }

  Fit fit_count(const Series& series) {
    check_points(series);
    const Observations counts(series);
    const std::vector<Factor> powers{kLinear, {2, 1, 0}, {3, 1, 0}, {4, 1, 0}};
    const Ranking ranking =
        questions_.is_polynomial
            ? rank_shapes(counts, products_of({parameters_.size(), powers}), /*is_count=*/true)
            : search_freely(counts, /*is_count=*/true);
    return fit_terms(counts, ranking.front().terms);
  }

  /// False if there is no count, or if it is plainly not what takes the time.
  bool follow_count(const Observations& observations, ScalingModel& model) {
    const Series* count = experiment_.find(model.series.region, *prior_);
    if (count == nullptr) {
      warn(model.series,
           fmt::format("the region has no {}, so the timings give the shape", in_quotes(*prior_)));
      return false;
    }
    const Fit fit = fit_like(observations, fit_count(*count));
    if (is_contradicted(fit, observations) && !questions_.is_polynomial) {
      warn(model.series,
           fmt::format("it does not follow {}, so the timings give the shape", in_quotes(*prior_)));
      return false;
    }
    model.basis = "the count of " + printable(*prior_);
    model.fits = {fit};
    model.weights = {1};
    return true;
  }

  /// Whether some other shape explains what the count's leaves, and noise does not.
  bool is_contradicted(const Fit& fit, const Observations& observations) const {
    constexpr double kBeyondNoise = 15;
    constexpr double kFarBetter = 300;
    constexpr double kExact = 1e-8;
    // Caches make any real program stray a little from its count.
    const double least = questions_.drift > 0 ? kPoorFit : 0.002;
    if (std::sqrt(fit.misfit) < least || fit.misfit < kBeyondNoise * observations.noise)
      return false;
    const Fit free = fit_terms(observations, search_freely(observations, false).front().terms);
    if (observations.noise > 0 && !has_clear_misfit(free, observations)) return true;
    return free.misfit < kExact ||
           (std::sqrt(fit.misfit) > kPoorFit && fit.misfit > kFarBetter * free.misfit);
  }

  void check_fit(const ScalingModel& model) {
    const Observations observations(model.series);
    Fit relative;
    for (std::size_t point = 0; point < observations.size(); ++point) {
      const double error =
          model.fits.front().at(observations.points[point]) - observations.means[point];
      relative.misfit += std::pow(error / observations.scales[point], 2) /
                         static_cast<double>(observations.size());
    }
    if (std::sqrt(relative.misfit) > 2 * kPoorFit && has_clear_misfit(relative, observations))
      warn(model.series,
           "the formula is far from some of the measurements; plot them with -o before you trust "
           "it");
    if (!prior_ && !shows_interactions(observations.points))
      warn(model.series,
           "the points cannot tell a sum of the parameters' effects from a product; vary them both "
           "alone and together");
  }

  /// A network may make a routine slower than the textbook, so strong evidence overrules that.
  void follow_routine(const Routine& routine, const Observations& observations, Ranking all,
                      ScalingModel& model) {
    constexpr double kOddsOfGrowth = 30;
    constexpr double kOddsOfTheTextbook = 3;
    Ranking textbook =
        rank_shapes(observations, terms_of(routine, observations, model.series.region), false);
    for (Ranking* ranking : {&textbook, &all}) {
      for (Shape& shape : *ranking) {
        if (ranking == &textbook) shape.evidence += std::log(kOddsOfTheTextbook);
        // Noise may hide a routine's growth, which is there all the same.
        if (shape.terms.empty() && !routine.latency.empty())
          shape.evidence -= std::log(kOddsOfGrowth);
      }
      *ranking = trimmed(*ranking);
    }
    const bool is_overruled = all.front().evidence > textbook.front().evidence;
    all.insert(all.end(), textbook.begin(), textbook.end());
    adopt(trimmed(all), observations, model);
    if (is_overruled) put_typical_first(model);
    model.basis = is_overruled ? "cross-validation" : "the textbook cost of " + routine.name;
    if (is_overruled)
      warn(model.series,
           "it does not follow its routine's textbook cost, so the timings give the shape");
  }

  std::vector<Term> terms_of(const Routine& routine, const Observations& observations,
                             const std::string& region) {
    const std::size_t ranks = *ranks_among(parameters_);
    std::set<Term> terms;
    for (const Factor& factor : routine.latency) {
      terms.insert(Term::of(ranks, factor));
    }
    if (const Series* bytes = bytes_of(region)) {
      // That counts all that a rank sends or receives, so its partners are in it already.
      const std::vector<Term> counted = fit_count(*bytes).terms;
      terms.insert(counted.begin() + 1, counted.end());
      return {terms.begin(), terms.end()};
    }
    std::vector<std::vector<Factor>> factors = promising_factors(observations, /*is_count=*/false);
    for (std::size_t parameter = 0; parameter < parameters_.size(); ++parameter) {
      if (counts_bytes(parameters_[parameter])) factors[parameter] = {kLinear};
    }
    factors[ranks] = routine.bandwidth;
    std::ranges::copy(products_of(factors), std::inserter(terms, terms.end()));
    return {terms.begin(), terms.end()};
  }

  const Series* bytes_of(const std::string& region) const {
    if (prior_ && counts_bytes(*prior_)) return experiment_.find(region, *prior_);
    const auto found = std::ranges::find_if(experiment_.series(), [&](const Series& series) {
      return series.region == region && counts_bytes(series.metric);
    });
    return found == experiment_.series().end() ? nullptr : &*found;
  }

  Prediction checked_prediction(const ScalingModel& model, const Point& point) {
    const double value = model.fits.front().at(point);
    if (!std::isfinite(value)) {
      fail("the model of {}, {}, has no value at {}", title_of(model.series),
           model.fits.front().formula(parameters_), point_text(parameters_, point));
    }
    if (value < 0)
      warn(model.series, "the formula is negative at " + point_text(parameters_, point) +
                             ", so it is taken for 0");
    Prediction prediction = model.predict(point);
    constexpr double kWide = 4;
    if (prediction.high > kWide * prediction.value || kWide * prediction.low < prediction.value)
      warn(model.series, "the measurements leave the growth open, so the interval is wide");
    return prediction;
  }

  void warn(const Series& series, const std::string& warning) {
    warnings_[warning].push_back(title_of(series));
  }

  const Experiment& experiment_;
  const Questions& questions_;
  const std::vector<std::string>& parameters_;
  std::vector<Point> points_;
  std::optional<std::string> prior_;
  /// Each is given once, with the series that it is of.
  std::map<std::string, std::vector<std::string>> warnings_;
};

}  // namespace

Study study(const Experiment& experiment, const Questions& questions) {
  return Modeller(experiment, questions).run();
}

Point point_for(const std::vector<std::string>& parameters, const NamedPoint& named) {
  Point point(parameters.size(), NAN);
  for (const auto& [name, value] : named) {
    auto found = std::ranges::find(parameters, name);
    if (found == parameters.end())
      found = std::ranges::find(parameters, lower_case(name), lower_case);
    if (found == parameters.end())
      fail("--predict names {}, but the parameters are {}", in_quotes(name),
           printable(listed(parameters)));
    point[found - parameters.begin()] = value;
  }
  for (std::size_t parameter = 0; parameter < point.size(); ++parameter) {
    if (std::isnan(point[parameter]))
      fail("--predict needs a value for {} too; of a CSV file, --parameter chooses the parameters",
           printable(parameters[parameter]));
  }
  return point;
}

}  // namespace dojo::scaling
