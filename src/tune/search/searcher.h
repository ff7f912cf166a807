// The strategy of a search: what to try next. It neither compiles nor times.
#pragma once

#include <memory>
#include <string>

#include "tune/search/planner.h"

namespace dojo::search {

class Searcher {
 public:
  virtual ~Searcher() = default;

  /// At most `count` candidates, claimed from the planner. None means that none is left, unless
  /// `stop` came first. `progress` runs from 0 to 1 over the budget. An Error ends the search with
  /// the best so far.
  virtual Batch propose(std::size_t count, double progress, const Stop& stop) = 0;
  /// Hears of candidates that were tried, its own or not, and of the best that is confirmed.
  virtual void learn(const Batch& tried, const CandidatePtr& leader) = 0;
};

struct Start {
  const Problem& problem;
  Planner& planner;
  /// The expert's candidate or the plain program, which has been timed.
  CandidatePtr root;
  /// What earlier runs measured.
  const std::vector<Measurement>& history;
  std::uint64_t seed = 0;
};

std::unique_ptr<Searcher> make_annealer(const Start& start);
std::unique_ptr<Searcher> make_random_searcher(const Start& start);

using SearcherFactory = std::function<std::unique_ptr<Searcher>(const Start&)>;

}  // namespace dojo::search
