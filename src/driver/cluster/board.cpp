#include "driver/cluster/board.h"

#include <algorithm>

namespace dojo::cluster {
namespace {

constexpr std::size_t kSentInFull = 200;
/// The vote of an earlier run, which counts until there is another.
constexpr int kEarlierRun = -1;

Measurement without_schedule(const Measurement& record) {
  return {.program = record.program,
          .fate = record.fate,
          .seconds = record.seconds,
          .expert_seconds = record.expert_seconds,
          .search_seconds = record.search_seconds};
}

}  // namespace

Board::Board(Task task, Store& store, std::size_t most_claims)
    : task_(std::move(task)), claims_left_(most_claims) {
  constexpr std::size_t kNearShapes = 3;
  if (!store.exists()) return;
  for (const Measurement& record : store.history(task_, kSentInFull)) {
    add(record);
  }
  recalled_ = saved_ = results_.size();
  near_ = store.near(task_, kNearShapes);
  if (const std::optional<Measurement> best = store.best(task_)) vote(kEarlierRun, *best);
  is_best_saved_ = true;
}

Board::Cursor Board::brief(Assignment& assignment) const {
  std::vector<double> times;
  std::ranges::transform(results_, std::back_inserter(times), store::relative_time);
  double slowest_in_full = HUGE_VAL;
  if (times.size() > kSentInFull) {
    std::ranges::nth_element(times, times.begin() + kSentInFull);
    slowest_in_full = times[kSentInFull];
  }
  for (const Measurement& record : results_) {
    const bool is_leader = store::relative_time(record) < slowest_in_full;
    assignment.history.push_back(is_leader ? record : without_schedule(record));
  }
  assignment.near = near_;
  assignment.best = best_;
  return {results_.size(), best_ ? best_->program : ""};
}

Answer Board::claim(const std::vector<std::string>& programs, Cursor& cursor) {
  Answer answer;
  answer.claims.is_over = is_full();
  for (const std::string& program : programs) {
    if (!is_full() && claimed_.insert(program).second) {
      --claims_left_;
    } else {
      answer.claims.refused.insert(program);
    }
  }
  // News only spares a search some planning, so a crowd's is cut short.
  constexpr std::size_t kMostNews = 64;
  const std::size_t unread = std::min(results_.size() - cursor.results, kMostNews);
  std::transform(results_.end() - static_cast<std::ptrdiff_t>(unread), results_.end(),
                 std::back_inserter(answer.claims.news), without_schedule);
  cursor.results = results_.size();
  if (best_ && std::exchange(cursor.best, best_->program) != best_->program) answer.best = best_;
  return answer;
}

bool Board::add(const Measurement& measurement) {
  const bool is_fault = measurement.fate != Fate::Timed;
  claimed_.insert(measurement.program);
  if (!(is_fault ? faulty_ : measured_).insert(measurement.program).second) return false;
  results_.push_back(measurement);
  if (is_fault && contenders_.erase(measurement.program) > 0) choose_best();
  return true;
}

void Board::vote(int rank, const Measurement& measurement) {
  if (faulty_.contains(measurement.program)) return;
  Contender& contender = contenders_[measurement.program];
  contender.measurement = measurement;
  contender.losses.erase(kEarlierRun);
  contender.losses[rank] = search::loss_of(measurement);
  double total = 0;
  for (const auto& [voter, loss] : contender.losses) {
    total += loss;
  }
  contender.measurement.seconds =
      measurement.expert_seconds * std::exp(total / static_cast<double>(contender.losses.size()));
  choose_best();
}

void Board::choose_best() {
  constexpr double kDoubtOfOneVote = 0.01;
  const auto score = [](const auto& entry) {
    const Contender& contender = entry.second;
    const double loss = search::loss_of(contender.measurement);
    // The expert's loss is 0 by definition, and so is in no doubt.
    if (loss == 0) return loss;
    return loss + (kDoubtOfOneVote / std::sqrt(static_cast<double>(contender.losses.size())));
  };
  best_.reset();
  if (!contenders_.empty())
    best_ = std::ranges::min_element(contenders_, {}, score)->second.measurement;
  is_best_saved_ = false;
}

std::optional<Store::Update> Board::take_unsaved() {
  if (saved_ == results_.size() && is_best_saved_) return std::nullopt;
  const auto first = static_cast<std::ptrdiff_t>(std::exchange(saved_, results_.size()));
  return Store::Update{&task_,
                       {results_.begin() + first, results_.end()},
                       std::exchange(is_best_saved_, true) ? std::nullopt : best_};
}

}  // namespace dojo::cluster
