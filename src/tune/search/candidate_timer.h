// Checks and times compiled candidates, in child processes.
#pragma once

#include "backend/run/fixture.h"
#include "tune/search/candidate.h"
#include "tune/search/laps.h"

namespace dojo::search {

class CandidateTimer {
 public:
  /// Makes the inputs, and gives the reference about `seconds`.
  CandidateTimer(const Problem& problem, double seconds);

  /// Times each challenger in turn with the leader, for only as long as it may be the faster.
  /// Each gets a time or a fault, unless `stop` comes first or the leader gets a fault.
  void challenge(const CandidatePtr& leader, Batch challengers, const Stop& stop) const;

  /// Times all in turn, for about `seconds` and at least `rounds`, or until `stop`. The first is
  /// trusted. One that gets a fault has no laps, and if that is the first then none has.
  std::vector<Laps> race(const Batch& entrants, double seconds, std::size_t rounds,
                         const Stop& stop) const;

 private:
  double patience_beside(const Candidate& leader) const;

  const Problem& problem_;
  Fixture fixture_;
};

/// Sets a candidate's times, from its loss against another and that one's seconds just then.
void place(Candidate& candidate, double loss, const Candidate& other, double other_seconds);

}  // namespace dojo::search
