#include "tune/learn/agent.h"

#include <algorithm>
#include <cmath>

namespace dojo::learn {
namespace {

/// How often it plays at random.
constexpr double kCuriosity = 0.1;
/// The higher, the more episodes start from one of the very best places.
constexpr double kElitism = 3;
constexpr int kLongestWalk = 40;
constexpr int kMostFruitlessEpisodes = 200;
constexpr std::size_t kStepsPerMeasurement = 8;
/// One episode in so many goes on. The rest are new, or the walks would drift away from the best.
constexpr std::size_t kOneGoesOnIn = 3;

}  // namespace

Agent::Agent(const StateGraph& states, Survey survey, std::uint64_t seed,
             std::optional<Network> prior)
    : states_(states),
      survey_(std::move(survey)),
      random_(seed),
      values_(states, random_.bits(), std::move(prior)) {}

void Agent::reach(const Transition& move) {
  values_.remember(move);
  if (std::ranges::count(ranking_, move.to) == 0) ranking_.push_back(move.to);
}

/// Returns the places from which episodes can go on, the best last.
Places Agent::take_in_rewards() {
  Places reached;
  for (const Transition& move : std::exchange(waiting_, {})) {
    if (!states_[move.to].reward) continue;
    reach(move);
    reached.push_back(move.to);
  }
  const auto by_reward = [&](Place place) { return reward(place); };
  std::ranges::sort(ranking_, std::greater(), by_reward);
  std::ranges::sort(reached, {}, by_reward);
  return reached;
}

/// Any has a chance.
Place Agent::first_place() {
  const double rank =
      std::pow(static_cast<double>(ranking_.size()) + 1, std::pow(random_.between(0, 1), kElitism));
  return ranking_[std::min(static_cast<std::size_t>(rank) - 1, ranking_.size() - 1)];
}

std::optional<Transition> Agent::walk(Place place, bool must_find) {
  const auto is_known = [&](Place next) { return states_[next].reward.has_value(); };
  const auto is_taken = [&](Place next) {
    return std::ranges::count(waiting_, next, &Transition::to) > 0;
  };
  for (int length = 0; length < kLongestWalk; ++length) {
    survey_(place);
    Places options = states_[place].next;
    std::erase_if(options, is_taken);
    // What earlier runs measured is learnt for nothing.
    for (const Place next : options) {
      if (is_known(next)) reach({place, next});
    }
    if (must_find && !std::ranges::all_of(options, is_known)) {
      std::erase_if(options, is_known);
    } else {
      options.push_back(place);
    }
    const bool is_curious = random_.between(0, 1) < kCuriosity;
    const Place next = is_curious ? random_.one_of(options) : values_.best_move(place, options);
    if (!is_known(next)) return Transition{place, next};
    if (next == place) break;
    place = next;
  }
  return std::nullopt;
}

std::vector<Transition> Agent::explore(std::size_t count) {
  Places continuing = take_in_rewards();
  values_.train(kStepsPerMeasurement * continuing.size());
  const std::size_t most = (count + kOneGoesOnIn - 1) / kOneGoesOnIn;
  const std::size_t ended = continuing.size() - std::min(continuing.size(), most);

  for (int fruitless = 0; waiting_.size() < count && fruitless < kMostFruitlessEpisodes;) {
    const bool is_new = continuing.size() <= ended;
    const Place start = is_new ? first_place() : continuing.back();
    if (!is_new) continuing.pop_back();
    const std::optional<Transition> move = walk(start, is_new);
    fruitless = move ? 0 : fruitless + 1;
    if (move) waiting_.push_back(*move);
  }
  return waiting_;
}

Places Agent::best_path() const {
  Places path{0};
  while (true) {
    Places options = states_[path.back()].next;
    std::erase_if(options, [&](Place next) {
      return !states_[next].reward || std::ranges::count(path, next) > 0;
    });
    options.push_back(path.back());
    const Place next = values_.best_move(path.back(), options);
    if (next == path.back()) return path;
    path.push_back(next);
  }
}

}  // namespace dojo::learn
