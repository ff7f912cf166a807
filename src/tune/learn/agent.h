// Plays any game whose places can be embedded, and says which places to measure next.
#pragma once

#include <functional>

#include "tune/learn/values.h"

namespace dojo::learn {

class Agent {
 public:
  /// It adds to a place's neighbours in the graph, if there are more.
  using Survey = std::function<void(Place)>;

  /// Place 0 has its reward already.
  Agent(const StateGraph& states, Survey survey, std::uint64_t seed,
        std::optional<Network> prior = {});

  /// Learns from the places that it last asked for, and plays on until it has reached up to `count`
  /// more whose rewards are not known. It returns none only if it can find none.
  std::vector<Transition> explore(std::size_t count);
  /// The path from place 0 that it now thinks best, through places that have been measured.
  Places best_path() const;

  Values& values() { return values_; }

 private:
  Places take_in_rewards();
  void reach(const Transition& move);
  Place first_place();
  /// Walks on from a place until it comes to one that has no reward yet, or stops.
  std::optional<Transition> walk(Place place, bool must_find);
  double reward(Place place) const { return *states_[place].reward; }

  const StateGraph& states_;
  Survey survey_;
  check::Random random_;
  Values values_;
  /// The measured places that it has reached, the best first.
  Places ranking_{0};
  /// The last move of each episode in progress.
  std::vector<Transition> waiting_;
};

}  // namespace dojo::learn
