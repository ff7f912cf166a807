#include "tune/learn/lessons.h"

#include "tune/learn/reward.h"
#include "tune/learn/values.h"
#include "tune/search/planner.h"

namespace dojo::learn {
namespace {

/// Of one task. More would take long to pair up, and drown the other tasks.
constexpr std::size_t kMostRecords = 2000;
/// How often each move is replayed, on average.
constexpr std::size_t kReplays = 100;
constexpr std::size_t kFewestSteps = 200;
constexpr std::size_t kMostSteps = 50'000;

bool never() { return false; }

/// With a move added at the end, taken out, or given other numbers.
bool differs_by_one_move(const Schedule& from, const Schedule& to) {
  const auto [old_move, new_move] = std::ranges::mismatch(from, to);
  if (old_move == from.end()) return to.size() == from.size() + 1;
  if (to.size() + 1 == from.size()) return std::equal(new_move, to.end(), old_move + 1);
  if (to.size() != from.size() || old_move->kind != new_move->kind) return false;
  const bool is_same_site = !old_move->arguments.empty() && !new_move->arguments.empty() &&
                            old_move->arguments.front() == new_move->arguments.front();
  return is_same_site && std::equal(new_move + 1, to.end(), old_move + 1);
}

bool differs_by_one_choice(const Choices& from, const Choices& to) {
  Names changed;
  std::vector<std::pair<std::string, std::string>> unshared;
  std::ranges::set_symmetric_difference(from, to, std::back_inserter(unshared));
  for (const auto& [key, value] : unshared) {
    changed.insert(key);
  }
  return changed.size() == 1;
}

bool is_from_plain(const Measurement& record) {
  return record.extra_moves == record.schedule.size();
}

/// The first of each program.
std::vector<Measurement> distinct_records(const std::vector<Measurement>& history) {
  std::vector<Measurement> records;
  Names seen;
  for (const Measurement& record : history) {
    if (records.size() < kMostRecords && seen.insert(record.program).second) {
      records.push_back(record);
    }
  }
  return records;
}

/// Most schedules are another's and one more move, which is then all that is played.
search::Batch replay_records(const search::Problem& problem,
                             const std::vector<Measurement>& records) {
  std::map<std::size_t, std::vector<std::size_t>> by_length;
  for (std::size_t at = 0; at < records.size(); ++at) {
    if (!records[at].schedule.empty()) by_length[records[at].schedule.size()].push_back(at);
  }
  const search::Planner planner(problem);
  const auto unplayed = std::make_shared<search::Candidate>();
  unplayed->program = problem.program;
  search::Batch candidates(records.size());
  search::Batch shorter;
  for (const auto& [length, positions] : by_length) {
    std::vector<search::Recipe> recipes;
    for (const std::size_t at : positions) {
      const Schedule& schedule = records[at].schedule;
      const Schedule before(schedule.begin(), schedule.end() - 1);
      const auto parent = std::ranges::find_if(
          shorter, [&](const auto& other) { return other && other->record.schedule == before; });
      recipes.push_back(parent == shorter.end()
                            ? search::Recipe{{}, schedule, {}, unplayed}
                            : search::Recipe{{}, before, {schedule.back()}, *parent});
    }
    shorter = planner.plan_all(recipes, never);
    for (std::size_t at = 0; at < positions.size(); ++at) {
      const bool is_whole = shorter[at] && shorter[at]->record.schedule.size() == length;
      if (is_whole) candidates[positions[at]] = shorter[at];
    }
  }
  return candidates;
}

}  // namespace

bool is_one_step(const Measurement& from, const Measurement& to) {
  if (from.choices == to.choices) return differs_by_one_move(from.schedule, to.schedule);
  return !is_from_plain(from) && from.extra_moves == to.extra_moves &&
         differs_by_one_choice(from.choices, to.choices) &&
         search::extra_moves_of(from) == search::extra_moves_of(to);
}

void Lessons::add(const search::Problem& problem, const std::vector<Measurement>& history) {
  const std::vector<Measurement> stored = distinct_records(history);
  const search::Batch replayed = replay_records(problem, stored);
  std::vector<Measurement> records;
  search::Batch candidates;
  for (std::size_t at = 0; at < stored.size(); ++at) {
    if (!replayed[at]) continue;
    records.push_back(stored[at]);
    candidates.push_back(replayed[at]);
  }
  const std::vector<Embedding> embeddings =
      make_encoder(problem, endpoint_)->embed(candidates, never);

  const Place first = states_.size();
  const std::size_t known_moves = moves_.size();
  for (std::size_t to = 0; to < records.size(); ++to) {
    const Measurement& record = records[to];
    if (first > 0 && embeddings[to].size() != states_.front().embedding.size()) {
      fail("the endpoint's embeddings are not all of one length");
    }
    const bool is_timed = record.fate == Fate::Timed && record.expert_seconds > 0;
    states_.push_back({embeddings[to], is_timed ? reward_for(search::loss_of(record)) : 0});
    // As in a search, no move leads back to an earlier program.
    for (std::size_t from = 0; from < to; ++from) {
      if (records[from].fate != Fate::Timed || !is_one_step(records[from], record)) continue;
      states_[first + from].next.push_back(first + to);
      moves_.push_back({first + from, first + to});
    }
  }
  if (moves_.size() > known_moves) {
    ++tasks_;
  } else {
    states_.resize(first);
  }
}

Policy Lessons::train(std::uint64_t seed) const {
  Values values(states_, seed);
  for (const Transition& move : moves_) {
    values.remember(move);
  }
  values.train(std::clamp(moves_.size() * kReplays / 32, kFewestSteps, kMostSteps));
  return {encoder_name(endpoint_), values.network().weights(), tasks_, states_.size()};
}

}  // namespace dojo::learn
