// Max Q-learning, as in PerfLLM (arXiv 2511.03586). Only the best place on a path counts, so
// Q(s, a) = max(r(s'), gamma * Q(s', a')), and stopping at s is worth r(s).
#pragma once

#include <set>

#include "tune/learn/network.h"

namespace dojo::learn {

/// The networks give Q(s, a) - r(s), the gain, which means the same in every game.
class Values {
 public:
  /// A prior stays as it is, and what is learnt here is added to it. So a few noisy measurements
  /// cannot wipe out what many taught.
  Values(const StateGraph& states, std::uint64_t seed, std::optional<Network> prior = {});

  std::vector<float> gains(const std::vector<Transition>& moves) const;
  /// Of the options, which are not empty.
  Place best_move(Place place, const Places& options) const;
  /// Both places have their rewards.
  void remember(const Transition& move);
  /// Replays what it remembers, in that many batches.
  void train(std::size_t steps);

  const Network& network() const { return online_; }

 private:
  Array actions(const std::vector<Transition>& moves) const;
  std::vector<float> prior_gains(const Array& actions) const;
  std::vector<float> gains_by(const Network& network, const std::vector<Transition>& moves) const;
  std::vector<Transition> best_sequels(const std::vector<Transition>& moves) const;
  std::vector<float> targets_of(const std::vector<Transition>& moves) const;

  const StateGraph& states_;
  check::Random random_;
  std::optional<Network> prior_;
  Network online_;
  Network target_;
  int steps_ = 0;
  std::vector<Transition> replay_;
  std::set<Transition> remembered_;
};

}  // namespace dojo::learn
