#include "tune/search/steps.h"

#include <algorithm>
#include <charconv>

#include "core/analysis/teams.h"

namespace dojo::search {
namespace {

double guessed_loss(const Decision& decision, const std::string& value) {
  const auto found = std::ranges::find(decision.alternatives, value, &Alternative::value);
  const bool has_cost = found != decision.alternatives.end() && std::isnormal(found->cost);
  return has_cost ? std::log(std::abs(found->cost)) : 0;
}

void add_resizings(const Move& move, std::size_t place, std::vector<Step>& steps) {
  for (std::size_t argument = 0; argument < move.arguments.size(); ++argument) {
    const std::string& word = move.arguments[argument];
    int number = 0;
    const char* const end = word.data() + word.size();
    if (std::from_chars(word.data(), end, number).ptr != end || number < 2) continue;
    for (const std::int64_t other : {std::int64_t{number} / 2, std::int64_t{number} * 2}) {
      Step step{Step::Kind::Resize, "resize " + move.kind};
      step.move = move;
      step.move.arguments[argument] = std::to_string(other);
      step.place = place;
      steps.push_back(std::move(step));
    }
  }
}

}  // namespace

bool acts_alone(const std::string& kind) {
  static const Names kinds{"interchange", "interleave", "pad",    "parallel",
                           "prefetch",    "stream",     "unroll", "vectorise"};
  return kinds.contains(kind);
}

std::vector<Step> choice_steps(const Candidate& base) {
  std::vector<Step> steps;
  for (const Decision& decision : base.decisions) {
    const double now = guessed_loss(decision, decision.taken);
    for (const Alternative& other : decision.alternatives) {
      if (other.value == decision.taken) continue;
      steps.push_back({Step::Kind::Choose, decision.key, decision.taken, other.value, decision.rule,
                       guessed_loss(decision, other.value) - now});
    }
  }
  return steps;
}

std::vector<Step> move_steps(const Candidate& base) {
  std::vector<Step> steps;
  const Schedule& schedule = base.record.schedule;
  for (std::size_t place = 0; place < schedule.size(); ++place) {
    const Move& move = schedule[place];
    add_resizings(move, place, steps);
    if (!acts_alone(move.kind)) continue;
    steps.push_back({.kind = Step::Kind::TakeOut, .topic = "drop " + move.kind, .place = place});
  }
  const Hardware hardware = has_bindings(base.program.body) ? Hardware::Gpu : Hardware::Cpu;
  for (const Move& move : candidate_moves(base.program, hardware)) {
    steps.push_back({.kind = Step::Kind::Play, .topic = "play " + move.kind, .move = move});
  }
  return steps;
}

Recipe recipe_for(const CandidatePtr& base, const std::vector<Step>& steps) {
  const Measurement& record = base->record;
  if (steps.empty() || steps.front().kind == Step::Kind::Choose) {
    Recipe recipe{.choices = record.choices, .extra = extra_moves_of(record)};
    for (const Step& step : steps) {
      recipe.choices[step.topic] = step.to;
      if (step.to == step.rule) recipe.choices.erase(step.topic);
    }
    return recipe;
  }
  const Step& step = steps.front();
  if (step.kind == Step::Kind::Play) return {record.choices, record.schedule, {step.move}, base};

  Recipe recipe = recipe_of(record);
  recipe.relative = base;
  const std::size_t planned = recipe.schedule->size();
  Schedule& part = step.place < planned ? *recipe.schedule : recipe.extra;
  const auto place = part.begin() + static_cast<std::ptrdiff_t>(
                                        step.place < planned ? step.place : step.place - planned);
  if (step.kind == Step::Kind::Resize) {
    *place = step.move;
  } else {
    part.erase(place);
  }
  return recipe;
}

}  // namespace dojo::search
