#include "tune/search/beliefs.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace dojo::search {
namespace {

/// The gain that a first step in a topic may bring.
constexpr double kChoiceHope = 0.10;
constexpr double kMoveHope = 0.03;
constexpr double kPreparationHope = 0.006;
/// A disaster says little more about its neighbours than a plain loss does.
constexpr double kLargestLesson = 0.2;
constexpr double kLargestForecast = 0.7;
constexpr double kTrustInGuess = 0.4;

std::string level_name(const Step& step, const std::string& value) {
  return value == step.rule ? "" : value;
}

double distance_between(const std::string& a, const std::string& b) {
  if (a == b) return 0;
  const double x = std::strtod(a.c_str(), nullptr);
  const double y = std::strtod(b.c_str(), nullptr);
  return x > 0 && y > 0 && x != y ? std::abs(std::log(x / y)) : 1;
}

/// From 0 to 1, by how many words differ, and numbers by their ratio.
double likeness(const std::string& a, const std::string& b) {
  std::istringstream left(a);
  std::istringstream right(b);
  double distance = 0;
  while (left || right) {
    std::string one;
    std::string other;
    left >> one;
    right >> other;
    distance += distance_between(one, other);
  }
  return std::exp(-1.5 * distance);
}

double first_hope(const Step& step) {
  if (step.kind == Step::Kind::Choose) return kChoiceHope;
  const bool prepares = step.kind == Step::Kind::Play && !acts_alone(step.move.kind);
  return prepares ? kPreparationHope : kMoveHope;
}

}  // namespace

void Beliefs::recall(const std::vector<Measurement>& history) {
  std::map<Choices, double> losses;
  for (const Measurement& record : history) {
    const bool has_details = !record.schedule.empty();
    if (record.fate != Fate::Timed || !has_details || record.extra_moves > 0) continue;
    if (!losses.emplace(record.choices, loss_of(record)).second) continue;
    for (const auto& [key, value] : record.choices) {
      Choices without = record.choices;
      without.erase(key);
      const auto parent = losses.find(without);
      if (parent == losses.end()) continue;
      observe({.topic = key, .to = value}, loss_of(record) - parent->second);
    }
  }
}

void Beliefs::observe(const Step& step, double change) {
  Topic& topic = topics_[step.topic];
  const double lesson = std::clamp(change, -kLargestLesson, kLargestLesson);
  topic.tries += 1;
  topic.sum += lesson;
  topic.sum_of_squares += lesson * lesson;
  if (step.kind != Step::Kind::Choose) return;
  const std::string from = level_name(step, step.from);
  const std::string to = level_name(step, step.to);
  if (to.empty()) {
    topic.levels[from] = -change;
  } else {
    topic.levels[to] = topic.levels[from] + change;
  }
}

void Beliefs::observe_model(double foretold, double change) {
  foretold = std::clamp(foretold, -kLargestForecast, kLargestForecast);
  model_agreement_ += foretold * std::clamp(change, -kLargestForecast, kLargestForecast);
  model_spread_ += foretold * foretold;
}

double Beliefs::hope(const Step& step, int pending) const {
  const Topic& topic = topic_of(step);
  const double first = first_hope(step);
  if (step.kind != Step::Kind::Choose) {
    return (0.25 * topic.sum / (topic.tries + 1)) - (first / (1 + topic.tries + pending));
  }
  // What was measured on another candidate may not hold on this one.
  constexpr double kDoubt = 0.004;
  if (const std::optional<double> change = known_change(step)) return *change - kDoubt;

  // A weighted mean over like values, and a margin that shrinks as they grow in number.
  const auto from = topic.levels.find(level_name(step, step.from));
  const double here = from == topic.levels.end() ? 0 : from->second;
  double weights = 0;
  double sum = 0;
  for (const auto& [value, level] : topic.levels) {
    const double weight = likeness(value.empty() ? step.rule : value, step.to);
    weights += weight;
    sum += weight * std::clamp(level - here, -kLargestLesson, kLargestLesson);
  }
  const double mean = (sum + (kTrustInGuess * step.guess)) / (weights + 1);
  const double spread =
      std::sqrt(((0.25 * first * first) + topic.sum_of_squares) / (0.25 + topic.tries));
  const double margin =
      std::min(spread, first) / std::sqrt(1 + (0.5 * (topic.tries + weights)) + (1.5 * pending));
  return mean - margin;
}

std::optional<double> Beliefs::known_change(const Step& step) const {
  const std::map<std::string, double>& levels = topic_of(step).levels;
  const auto from = levels.find(level_name(step, step.from));
  const auto to = levels.find(level_name(step, step.to));
  if (from == levels.end() || to == levels.end()) return std::nullopt;
  return to->second - from->second;
}

double Beliefs::discount(double foretold) const {
  const double slope = std::clamp(model_agreement_ / model_spread_, 0.05, 0.8);
  return slope * std::clamp(foretold, -kLargestForecast, kLargestForecast);
}

const Beliefs::Topic& Beliefs::topic_of(const Step& step) const {
  static const Topic untried;
  const auto found = topics_.find(step.topic);
  return found == topics_.end() ? untried : found->second;
}

}  // namespace dojo::search
