#include "tune/search/candidate_timer.h"

#include <algorithm>

#include "backend/run/timing.h"

namespace dojo::search {
namespace {

Fate fate_for(Exit::Kind ending, const std::string& cause) {
  if (ending == Exit::Kind::TimedOut) return Fate::Hung;
  if (ending == Exit::Kind::Wrong || cause.find("writes to its input") != std::string::npos)
    return Fate::Wrong;
  const bool wants_memory =
      ending == Exit::Kind::OutOfMemory || cause.find("not enough memory") != std::string::npos;
  return wants_memory ? Fate::OutOfMemory : Fate::Crashed;
}

}  // namespace

void place(Candidate& candidate, double loss, const Candidate& other, double other_seconds) {
  const double expert_seconds = other_seconds / std::exp(other.loss());
  candidate.record.seconds = other_seconds * std::exp(loss);
  candidate.record.expert_seconds = expert_seconds;
}

CandidateTimer::CandidateTimer(const Problem& problem, double seconds)
    : problem_(problem), fixture_{problem.program, problem.sizes, problem.seed, seconds} {
  worker_.start(fixture_);
}

std::optional<std::string> CandidateTimer::await_inputs() {
  const Exit exit = worker_.finish();
  if (exit.ending != Exit::Kind::Done) return exit.cause;
  fixture_bytes_ = worker::decode<std::size_t>(exit.report);
  return std::nullopt;
}

void CandidateTimer::challenge(const CandidatePtr& leader, Batch challengers, const Stop& stop) {
  while (!challengers.empty() && !leader->has_fault() && !stop()) {
    Batch entrants{leader};
    entrants.insert(entrants.end(), challengers.begin(), challengers.end());
    const Heat heat =
        run_heat(entrants, worker::Duels{leader->record.seconds}, patience_beside(*leader), stop);
    for (std::size_t entrant = 1; entrant < entrants.size(); ++entrant) {
      const worker::Showing& showing = heat.showings[entrant];
      if (showing.laps.empty() || entrants[entrant]->has_fault()) continue;
      place(*entrants[entrant], gap_between(showing.laps, showing.leader_laps).loss, *leader,
            median_of(showing.leader_laps));
    }
    if (!heat.was_cut_short) return;
    std::erase_if(challengers, [](const CandidatePtr& challenger) {
      return challenger->is_timed() || challenger->has_fault();
    });
  }
}

std::vector<Laps> CandidateTimer::race(const Batch& entrants, double seconds, std::size_t rounds,
                                       const Stop& stop) {
  // These have run before, so a long wait is more likely the machine's fault than theirs.
  constexpr double kIndulgence = 4;
  std::vector<Laps> laps(entrants.size());
  for (const Stopwatch stopwatch; !entrants.front()->has_fault();) {
    Batch sound = entrants;
    std::erase_if(sound, [](const CandidatePtr& entrant) { return entrant->has_fault(); });
    const Heat heat = run_heat(sound, worker::Race{seconds - stopwatch.seconds(), rounds},
                               kIndulgence * patience_beside(*sound.front()), stop);
    if (heat.was_cut_short) continue;
    for (std::size_t at = 0; at < sound.size(); ++at) {
      laps[std::ranges::find(entrants, sound[at]) - entrants.begin()] = heat.showings[at].laps;
    }
    break;
  }
  return laps;
}

CandidateTimer::Heat CandidateTimer::run_heat(const Batch& entrants,
                                              const decltype(worker::TimeJob::contest)& contest,
                                              double patience, const Stop& stop) {
  constexpr double kPatienceWithTrusted = 60;
  worker::TimeJob job{.fixture = fixture_,
                      .executor = problem_.executor,
                      .threads = problem_.target.threads,
                      .contest = contest,
                      .first_patience_seconds = patience + kPatienceWithTrusted,
                      .patience_seconds = patience,
                      .has_cold_constants = problem_.has_cold_constants};
  for (const CandidatePtr& entrant : entrants) {
    job.entrants.push_back({entrant->program, entrant->binary});
  }
  worker_.start(job);
  const Exit exit = worker_.finish(stop);

  Heat heat{worker::showings_in(exit, entrants.size())};
  heat.was_cut_short = exit.ending != Exit::Kind::Done && exit.ending != Exit::Kind::Stopped;
  for (std::size_t at = 0; at < entrants.size(); ++at) {
    const worker::Showing& showing = heat.showings[at];
    if (showing.ending != Exit::Kind::Done)
      entrants[at]->reject(fate_for(showing.ending, showing.fault), showing.fault);
  }
  return heat;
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
          : kRemoteSeconds + (static_cast<double>(fixture_bytes_) / kSlowestLinkRate);
  if (!leader.is_timed()) return remote + kPatienceUntimed;
  return remote + kLeastPatience + (kSlowestRatio * leader.record.expert_seconds) +
         (static_cast<double>(fixture_bytes_) / kSlowestScanRate);
}

}  // namespace dojo::search
