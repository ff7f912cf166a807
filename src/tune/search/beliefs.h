// What the measurements so far say of steps that have not been tried.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tune/search/steps.h"

namespace dojo::search {

class Beliefs {
 public:
  /// Learns from each two records whose choices differ in one key.
  void recall(const std::vector<Measurement>& history);
  /// `change` is in loss.
  void observe(const Step& step, double change);
  /// Compares a change in loss that the cost model foretold with the one that was measured.
  void observe_model(double foretold, double change);

  /// The change in loss that a step may bring if it turns out well, so that both promise and
  /// ignorance make it attractive. `pending` steps of its topic are about to be tried.
  double hope(const Step& step, int pending) const;
  /// The change in loss from a choice, if it was measured on any candidate.
  std::optional<double> known_change(const Step& step) const;
  /// How much of a change that the cost model foretells is likely to come.
  double discount(double foretold) const;

 private:
  struct Topic {
    /// The loss of each value of a choice against the rule's, which is the empty value.
    std::map<std::string, double> levels{{"", 0}};
    double tries = 0;
    double sum = 0;
    double sum_of_squares = 0;
  };

  const Topic& topic_of(const Step& step) const;

  std::map<std::string, Topic> topics_;
  // Of the regression of measured on foretold changes, which starts at a slope of a half.
  double model_agreement_ = 0.025;
  double model_spread_ = 0.05;
};

}  // namespace dojo::search
