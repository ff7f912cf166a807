// A program has hundreds of moves, and only a few can be embedded. This picks those.
#pragma once

#include <set>

#include "backend/run/check/random.h"
#include "tune/search/steps.h"

namespace dojo::learn {

/// It favours steps that have paid elsewhere, and the topics that the agent tends to like.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed) : random_(seed) {}

  /// Up to `count` steps from the base, which it has not given for that base before.
  std::vector<search::Step> draw(const search::Candidate& base, std::size_t count);
  /// Hears whether a step was legal and among the most hopeful of its sample.
  void hear_of_appeal(const search::Step& step, bool appealed);
  /// Hears of the change in reward that was measured.
  void hear_of_gain(const search::Step& step, double gain);

 private:
  using Topics = std::map<std::string, std::vector<search::Step>>;
  struct Tally {
    double appeals = 0;
    double draws = 0;
  };

  std::vector<search::Step> take_proven(Topics& topics, std::size_t most) const;
  search::Step take_any(Topics& topics);
  double weight_of(const std::string& topic);

  check::Random random_;
  std::map<std::string, Tally> tallies_;
  /// The latest of each step, by its name.
  std::map<std::string, double> gains_;
  /// The names of the steps given for each program.
  std::map<std::string, Names> given_;
};

}  // namespace dojo::learn
