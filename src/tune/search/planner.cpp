#include "tune/search/planner.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/ir/fingerprint.h"
#include "support/cores.h"
#include "tune/cost/cost.h"
#include "tune/expert/expert.h"

namespace dojo::search {
namespace {

Plan plan_before_extras(const Problem& problem, const Recipe& recipe) {
  const Candidate* const relative = recipe.relative.get();
  if (relative != nullptr && recipe.schedule == relative->record.schedule) {
    return {{relative->program, *recipe.schedule}, relative->decisions};
  }
  Plan plan = relative != nullptr && recipe.schedule
                  ? Plan{.decisions = relative->decisions}
                  : play_expert(problem.program, problem.target, problem.typical, recipe.choices);
  if (recipe.schedule && (relative != nullptr || *recipe.schedule != plan.schedule)) {
    plan.program = replay(problem.program, *recipe.schedule);
    plan.schedule = *recipe.schedule;
  }
  return plan;
}

bool try_to_play(Plan& plan, const Move& move) {
  try {
    plan.program = play(plan.program, move).program;
  } catch (const Refusal&) {
    return false;
  }
  plan.schedule.push_back(move);
  return true;
}

double cycles_if_known(const Program& program, const Problem& problem) {
  if (problem.target.is_gpu()) return 0;
  try {
    const double cycles = predict_cycles(program, problem.sizes, problem.target);
    return std::isfinite(cycles) ? cycles : 0;
  } catch (const std::exception&) {
    return 0;  // The model only ranks, so a candidate that it cannot read is still worth timing.
  }
}

}  // namespace

Schedule extra_moves_of(const Measurement& record) {
  const std::size_t count = std::min(record.extra_moves, record.schedule.size());
  return {record.schedule.end() - static_cast<std::ptrdiff_t>(count), record.schedule.end()};
}

Recipe recipe_of(const Measurement& record) {
  Recipe recipe{record.choices, record.schedule, extra_moves_of(record)};
  recipe.schedule->resize(record.schedule.size() - recipe.extra.size());
  return recipe;
}

CandidatePtr Planner::plan(const Recipe& recipe) const {
  Plan plan = plan_before_extras(problem_, recipe);
  auto candidate = std::make_shared<Candidate>();
  Measurement& record = candidate->record;
  if (recipe.relative && recipe.schedule == recipe.relative->record.schedule) {
    record.extra_moves = recipe.relative->record.extra_moves;
  }
  for (const Move& move : recipe.extra) {
    if (try_to_play(plan, move)) ++record.extra_moves;
  }
  for (const Decision& decision : plan.decisions) {
    const auto chosen = recipe.choices.find(decision.key);
    if (chosen != recipe.choices.end() && chosen->second == decision.taken) {
      record.choices.insert(*chosen);
    }
  }
  candidate->program = open_all(plan.program);
  candidate->decisions = std::move(plan.decisions);
  candidate->cycles = cycles_if_known(candidate->program, problem_);
  record.schedule = std::move(plan.schedule);
  record.program = fingerprint(candidate->program);
  return candidate;
}

Batch Planner::plan_all(const std::vector<Recipe>& recipes, const Stop& stop) const {
  Batch batch(recipes.size());
  std::atomic<std::size_t> next = 0;
  const auto plan_next = [&] {
    const std::size_t index = next++;
    if (index >= recipes.size()) return false;
    try {
      batch[index] = plan(recipes[index]);
    } catch (const std::exception&) {
      batch[index] = nullptr;  // Odd choices may defeat the expert in any way.
    }
    return true;
  };
  std::vector<std::jthread> helpers;
  const std::size_t threads = std::min<std::size_t>(usable_cores(), recipes.size());
  for (std::size_t thread = 1; thread < threads; ++thread) {
    helpers.emplace_back([&](const std::stop_token& token) {
      while (!token.stop_requested() && plan_next()) {
      }
    });
  }
  while (!stop() && plan_next()) {
  }
  helpers.clear();
  return batch;
}

bool Planner::is_new(const Candidate& candidate) const {
  return !losses_.contains(candidate.record.program);
}

bool Planner::claim(const Candidate& candidate) {
  return losses_.try_emplace(candidate.record.program).second;
}

void Planner::note(const Measurement& record) {
  std::optional<double>& loss = losses_[record.program];
  if (record.fate == Fate::Timed && record.seconds > 0) loss = loss_of(record);
}

std::optional<double> Planner::known_loss(const Candidate& candidate) const {
  const auto found = losses_.find(candidate.record.program);
  return found == losses_.end() ? std::nullopt : found->second;
}

}  // namespace dojo::search
