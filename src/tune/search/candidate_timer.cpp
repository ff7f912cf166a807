#include "tune/search/candidate_timer.h"

#include <algorithm>

#include "backend/run/timing.h"
#include "tune/search/heat.h"

namespace dojo::search {
namespace {

/// Reports the challenger's loss against the leader, and the leader's seconds.
void duel(Track& track, std::size_t challenger, double& leader_seconds) {
  // A first call is cold, but not by this much.
  constexpr double kHopelessRatio = 3;
  constexpr double kColdSeconds = 0.02;
  const std::optional<double> first = track.admit(challenger);
  if (!first) return;
  if (*first > kColdSeconds + (kHopelessRatio * leader_seconds)) {
    track.report(challenger, {std::log(*first / leader_seconds), leader_seconds});
    return;
  }
  Laps own;
  Laps leader;
  for (const Stopwatch stopwatch; !is_settled(own, leader, stopwatch.seconds());) {
    const bool leads = own.size() % 2 == 0;
    if (leads) own.push_back(track.lap(challenger));
    leader.push_back(track.lap(0));
    if (!leads) own.push_back(track.lap(challenger));
  }
  leader_seconds = median_of(leader);
  track.report(challenger, {gap_between(own, leader).loss, leader_seconds});
}

void run_race(Track& track, std::size_t entrants, double seconds, std::size_t rounds) {
  const Stopwatch stopwatch;
  std::vector<std::size_t> order{0};
  for (std::size_t entrant = 1; entrant < entrants && !track.is_hurried(); ++entrant) {
    if (track.admit(entrant)) order.push_back(entrant);
  }
  std::vector<Laps> laps(entrants);
  for (std::size_t round = 0; round < rounds || stopwatch.seconds() < seconds; ++round) {
    if (track.is_hurried()) break;
    for (const std::size_t entrant : order) {
      laps[entrant].push_back(track.lap(entrant));
    }
    // No entrant always follows the same other.
    std::next_permutation(order.begin(), order.end());
    std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(round % order.size()));
  }
  for (const std::size_t entrant : order) {
    track.report(entrant, laps[entrant]);
  }
}

}  // namespace

void place(Candidate& candidate, double loss, const Candidate& other, double other_seconds) {
  const double expert_seconds = other_seconds / std::exp(other.loss());
  candidate.record.seconds = other_seconds * std::exp(loss);
  candidate.record.expert_seconds = expert_seconds;
}

CandidateTimer::CandidateTimer(const Problem& problem, double seconds)
    : problem_(problem), fixture_(problem.program, problem.sizes, problem.seed, seconds) {}

void CandidateTimer::challenge(const CandidatePtr& leader, Batch challengers,
                               const Stop& stop) const {
  while (!challengers.empty() && !leader->has_fault() && !stop()) {
    Heat heat{problem_, fixture_, {leader}, patience_beside(*leader)};
    heat.entrants.insert(heat.entrants.end(), challengers.begin(), challengers.end());
    const auto run = [&](Track& track) {
      double leader_seconds = leader->record.seconds;
      for (std::size_t entrant = 1; entrant < heat.entrants.size(); ++entrant) {
        duel(track, entrant, leader_seconds);
      }
    };
    const auto hear = [&](std::size_t entrant, const std::vector<double>& numbers) {
      place(*heat.entrants[entrant], numbers[0], *leader, numbers[1]);
    };
    if (run_heat(heat, {run, hear}, stop)) return;
    std::erase_if(challengers, [](const CandidatePtr& challenger) {
      return challenger->is_timed() || challenger->has_fault();
    });
  }
}

std::vector<Laps> CandidateTimer::race(const Batch& entrants, double seconds, std::size_t rounds,
                                       const Stop& stop) const {
  // These have run before, so a long wait is more likely the machine's fault than theirs.
  constexpr double kIndulgence = 4;
  std::vector<Laps> laps(entrants.size());
  for (const Stopwatch stopwatch; !entrants.front()->has_fault();) {
    Heat heat{problem_, fixture_, entrants, kIndulgence * patience_beside(*entrants.front())};
    std::erase_if(heat.entrants, [](const CandidatePtr& entrant) { return entrant->has_fault(); });
    const double left = seconds - stopwatch.seconds();
    const auto run = [&](Track& track) { run_race(track, heat.entrants.size(), left, rounds); };
    const auto hear = [&](std::size_t entrant, const Laps& own) {
      laps[std::ranges::find(entrants, heat.entrants[entrant]) - entrants.begin()] = own;
    };
    if (run_heat(heat, {run, hear, /*finishes=*/true}, stop)) break;
  }
  return laps;
}

double CandidateTimer::patience_beside(const Candidate& leader) const {
  constexpr double kLeastPatience = 1.5;
  constexpr double kSlowestRatio = 20;
  constexpr double kSlowestScanRate = 4e8;
  constexpr double kPatienceUntimed = 15;
  // A harness must be sent the arrays, and a driver may compile the code when it is first called.
  constexpr double kRemoteSeconds = 20;
  constexpr double kSlowestLinkRate = 2e6;
  const double remote =
      problem_.executor.is_this_process()
          ? 0
          : kRemoteSeconds + (static_cast<double>(fixture_.bytes()) / kSlowestLinkRate);
  if (!leader.is_timed()) return remote + kPatienceUntimed;
  return remote + kLeastPatience + (kSlowestRatio * leader.record.expert_seconds) +
         (static_cast<double>(fixture_.bytes()) / kSlowestScanRate);
}

}  // namespace dojo::search
