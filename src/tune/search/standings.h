// Who leads a search. Only a race of its own makes a leader: the fastest of many noisy timings is
// usually a lucky one.
#pragma once

#include "tune/search/candidate_timer.h"

namespace dojo::search {

class Standings {
 public:
  explicit Standings(const CandidatePtr& expert) : expert_(expert), leader_(expert) {}

  const CandidatePtr& expert() const { return expert_; }
  const CandidatePtr& leader() const { return leader_; }
  /// The fastest by their latest timings, other than the leader and the expert, whose loss against
  /// the leader is at most `margin`.
  Batch contenders(std::size_t most, double margin) const;

  void add(const CandidatePtr& candidate);
  /// Drops those that have got a fault since. If the leader has, the expert leads.
  void drop_faulty();

  /// Takes the laps of a race whose first entrant was the leader.
  void after_playoff(const Batch& entrants, const std::vector<Laps>& laps);
  /// Takes the laps of a race whose first entrant was the expert. Returns those that beat it, the
  /// fastest first, and then the expert. The `proven` have beaten it before, and need less proof.
  Batch after_final(const Batch& entrants, const std::vector<Laps>& laps, const Batch& proven);

 private:
  CandidatePtr expert_;
  CandidatePtr leader_;
  Batch fastest_;
};

}  // namespace dojo::search
