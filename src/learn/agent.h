// Max Q-learning on any game whose places can be embedded. The idea is PerfLLM's (arXiv
// 2511.03586).
//
// Only the best place on a path counts, so Q(s, a) = max(r(s'), gamma * Q(s', a')), and stopping at
// s is worth r(s). The network gives Q(s, a) - r(s), which means the same in every game.
#pragma once

#include <optional>
#include <set>

#include "learn/network.h"

namespace dojo::learn {

/// The game starts at place 0.
using Place = std::size_t;
using Places = std::vector<Place>;

class Board {
 public:
  virtual ~Board() = default;
  /// Places that one move reaches. They may be a sample, which differs from call to call.
  virtual Places neighbours(Place place) = 0;
  virtual const Embedding& embedding(Place place) const = 0;
  /// More is better, and none is negative. Nothing until the place has been measured.
  virtual std::optional<double> reward(Place place) const = 0;
};

class Agent {
 public:
  /// Place 0 has its reward already.
  Agent(Board& board, std::uint64_t seed);

  /// Learns from the places that it last asked for, and plays on until it has reached up to `count`
  /// more whose rewards are not known. It returns none only if it can find none.
  Places explore(std::size_t count);
  /// Replays what it has seen, in that many batches.
  void train(std::size_t steps);
  /// The path from place 0 that it now thinks best, through places that have been measured.
  Places best_path();

 private:
  struct Transition {
    Place from = 0;
    Place to = 0;
    auto operator<=>(const Transition&) const = default;
  };

  struct Outlook {
    Places next;
    int visits = 0;
  };

  const Places& visit(Place place);
  Embedding action(const Transition& move) const;
  /// The best by the online network, or the place itself if it is best to stop.
  Place best_move(Place place, const Places& options) const;
  Place first_place();
  /// Walks on from a place until it comes to one that has no reward yet, or stops.
  std::optional<Transition> walk(Place place, bool must_find, const Places& taken);
  void remember(const Transition& move);
  float target_of(const Transition& move) const;
  void train_once();

  Board& board_;
  check::Random random_;
  Network online_;
  Network target_;
  int steps_ = 0;
  std::map<Place, Outlook> outlooks_;
  std::vector<Transition> replay_;
  std::set<Transition> remembered_;
  /// Measured places, the best first.
  Places ranking_{0};
  /// The last move of each episode in progress.
  std::vector<Transition> waiting_;
};

}  // namespace dojo::learn
