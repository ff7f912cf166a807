// Checks and times compiled candidates, in a worker that keeps their inputs.
#pragma once

#include "backend/worker/worker.h"
#include "tune/search/candidate.h"

namespace dojo::search {

class CandidateTimer {
 public:
  /// Starts to make the inputs, and gives the reference about `seconds`.
  CandidateTimer(const Problem& problem, double seconds);
  /// Waits for them, before anything else is done. Returns why there are none, if so.
  std::optional<std::string> await_inputs();

  /// Times each challenger in turn with the leader, for only as long as it may be the faster.
  /// Each gets a time or a fault, unless `stop` comes first or the leader gets a fault.
  void challenge(const CandidatePtr& leader, Batch challengers, const Stop& stop);

  /// Times all in turn, for about `seconds` and at least `rounds`, or until `stop`. The first is
  /// trusted. One that gets a fault has no laps, and if that is the first then none has.
  std::vector<Laps> race(const Batch& entrants, double seconds, std::size_t rounds,
                         const Stop& stop);

 private:
  struct Heat {
    worker::TimeJob::Result showings;
    /// An entrant crashed or hung, so those after it have not been timed.
    bool was_cut_short = false;
  };

  /// Gives their faults to those that have any.
  Heat run_heat(const Batch& entrants, const decltype(worker::TimeJob::contest)& contest,
                double patience, const Stop& stop);
  double patience_beside(const Candidate& leader) const;

  const Problem& problem_;
  worker::FixtureJob fixture_;
  std::size_t fixture_bytes_ = 0;
  worker::Worker worker_;
};

/// Sets a candidate's times, from its loss against another and that one's seconds just then.
void place(Candidate& candidate, double loss, const Candidate& other, double other_seconds);

}  // namespace dojo::search
