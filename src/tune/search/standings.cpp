#include "tune/search/standings.h"

#include <algorithm>

namespace dojo::search {

Batch Standings::contenders(std::size_t most, double margin) const {
  Batch found = fastest_;
  std::erase_if(found, [&](const CandidatePtr& candidate) {
    return candidate == leader_ || candidate == expert_ || !candidate->is_timed() ||
           candidate->loss() > leader_->loss() + margin;
  });
  std::ranges::sort(found, {}, &Candidate::loss);
  found.resize(std::min(found.size(), most));
  return found;
}

void Standings::add(const CandidatePtr& candidate) {
  constexpr std::size_t kMostKept = 16;
  if (!candidate->is_timed() || std::ranges::count(fastest_, candidate) > 0) return;
  fastest_.push_back(candidate);
  drop_faulty();
  std::ranges::sort(fastest_, {}, &Candidate::loss);
  fastest_.resize(std::min(fastest_.size(), kMostKept));
}

void Standings::drop_faulty() {
  std::erase_if(fastest_, [](const CandidatePtr& candidate) { return candidate->has_fault(); });
  if (leader_->has_fault()) leader_ = expert_;
}

void Standings::after_playoff(const Batch& entrants, const std::vector<Laps>& laps) {
  // A mistake here costs little, and the final race corrects it.
  constexpr double kErrors = 1.5;
  for (std::size_t entrant = 1; entrant < entrants.size(); ++entrant) {
    const Gap gap = gap_between(laps[entrant], laps.front());
    if (gap.rounds == 0) continue;
    const CandidatePtr& candidate = entrants[entrant];
    place(*candidate, gap.loss, *entrants.front(), median_of(laps.front()));
    const bool is_sure = entrants.front() == expert_ ? gap.is_gain() : gap.is_gain(kErrors);
    if (is_sure && candidate->loss() < leader_->loss()) leader_ = candidate;
  }
  drop_faulty();
}

Batch Standings::after_final(const Batch& entrants, const std::vector<Laps>& laps,
                             const Batch& proven) {
  constexpr std::size_t kRoundsToOverturn = 5;
  if (!laps.front().empty()) {
    expert_->record.seconds = expert_->record.expert_seconds = median_of(laps.front());
  }
  Batch winners;
  for (std::size_t entrant = 1; entrant < entrants.size(); ++entrant) {
    const CandidatePtr& candidate = entrants[entrant];
    const Gap gap = gap_between(laps[entrant], laps.front());
    const bool is_proven = std::ranges::count(proven, candidate) > 0 && candidate->is_timed();
    if (is_proven && gap.rounds < kRoundsToOverturn) {
      winners.push_back(candidate);
    } else if (gap.rounds > 0) {
      place(*candidate, gap.loss, *expert_, expert_->record.seconds);
      if (is_proven ? gap.is_gain(1) : gap.is_gain()) winners.push_back(candidate);
    }
    add(candidate);
  }
  std::ranges::sort(winners, {}, &Candidate::loss);
  winners.push_back(expert_);
  leader_ = winners.front();
  return winners;
}

}  // namespace dojo::search
