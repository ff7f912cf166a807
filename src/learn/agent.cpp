#include "learn/agent.h"

#include <algorithm>

namespace dojo::learn {
namespace {

constexpr double kDiscount = 0.98;
/// How often it plays at random, and how often an episode starts from place 0 rather than from
/// one of the best.
constexpr double kCuriosity = 0.15;
constexpr double kFreshStarts = 0.15;
constexpr int kLongestWalk = 40;
constexpr int kMostFruitlessEpisodes = 200;
/// A place's moves are sampled again after this many visits.
constexpr int kVisitsPerSample = 6;
constexpr std::size_t kReplayedAtOnce = 32;
constexpr std::size_t kStepsPerMeasurement = 8;
constexpr int kStepsPerTarget = 24;

}  // namespace

Agent::Agent(Board& board, std::uint64_t seed)
    : board_(board),
      random_(seed),
      online_(2 * board.embedding(0).size(), random_),
      target_(2 * board.embedding(0).size(), random_) {
  target_.take_weights_of(online_);
}

const Places& Agent::visit(Place place) {
  Outlook& outlook = outlooks_[place];
  if (outlook.visits++ % kVisitsPerSample != 0) return outlook.next;
  const Places sampled = board_.neighbours(place);
  std::erase_if(outlook.next, [&](Place next) { return !board_.reward(next); });
  for (const Place next : sampled) {
    if (next != place && std::ranges::count(outlook.next, next) == 0) outlook.next.push_back(next);
  }
  return outlook.next;
}

Embedding Agent::action(const Transition& move) const {
  // The change is small beside the embedding, and matters more.
  constexpr float kWeightOfPlace = 0.25F;
  constexpr float kWeightOfChange = 2;
  const Embedding& before = board_.embedding(move.from);
  const Embedding& after = board_.embedding(move.to);
  Embedding row(2 * before.size());
  for (std::size_t at = 0; at < before.size(); ++at) {
    row[at] = kWeightOfPlace * before[at];
    row[before.size() + at] = kWeightOfChange * (after[at] - before[at]);
  }
  return row;
}

Place Agent::best_move(Place place, const Places& options) const {
  std::vector<Embedding> rows;
  rows.reserve(options.size());
  for (const Place next : options) {
    rows.push_back(action({place, next}));
  }
  const std::vector<float> gains = online_.gains(rows);
  return options[std::ranges::max_element(gains) - gains.begin()];
}

/// Mostly one of the very best, but any has a chance.
Place Agent::first_place() {
  if (random_.between(0, 1) < kFreshStarts) return 0;
  const double rank =
      std::pow(static_cast<double>(ranking_.size()) + 1, std::pow(random_.between(0, 1), 2));
  return ranking_[std::min(static_cast<std::size_t>(rank) - 1, ranking_.size() - 1)];
}

std::optional<Agent::Transition> Agent::walk(Place place, bool must_find, const Places& taken) {
  for (int length = 0; length < kLongestWalk; ++length) {
    Places options = visit(place);
    std::erase_if(options, [&](Place next) { return std::ranges::count(taken, next) > 0; });
    Places unknown = options;
    std::erase_if(unknown, [&](Place next) { return board_.reward(next).has_value(); });
    if (must_find && !unknown.empty()) {
      options = unknown;
    } else {
      options.push_back(place);
    }
    const bool is_curious = random_.between(0, 1) < kCuriosity;
    const Transition move{place, is_curious ? random_.one_of(options) : best_move(place, options)};
    if (!board_.reward(move.to)) return move;
    remember(move);
    if (move.to == place) break;
    place = move.to;
  }
  return std::nullopt;
}

void Agent::remember(const Transition& move) {
  if (remembered_.insert(move).second) replay_.push_back(move);
}

/// Double Q-learning: the online network picks the next move, and the target network values it.
float Agent::target_of(const Transition& move) const {
  const double reached = *board_.reward(move.to);
  double value = reached;
  if (const auto outlook = outlooks_.find(move.to);
      move.to != move.from && outlook != outlooks_.end() && !outlook->second.next.empty()) {
    const Place next = best_move(move.to, outlook->second.next);
    value =
        std::max(value, kDiscount * (reached + target_.gains({action({move.to, next})}).front()));
  }
  return static_cast<float>(value - *board_.reward(move.from));
}

void Agent::train(std::size_t steps) {
  for (std::size_t step = 0; step < steps && !replay_.empty(); ++step) {
    train_once();
  }
}

void Agent::train_once() {
  std::vector<Embedding> rows;
  std::vector<float> wanted;
  while (rows.size() < kReplayedAtOnce) {
    const Transition move = random_.one_of(replay_);
    rows.push_back(action(move));
    wanted.push_back(target_of(move));
  }
  online_.train(rows, wanted);
  if (++steps_ % kStepsPerTarget == 0) target_.take_weights_of(online_);
}

Places Agent::explore(std::size_t count) {
  Places continuing;
  for (const Transition& move : std::exchange(waiting_, {})) {
    const std::optional<double> reward = board_.reward(move.to);
    if (!reward) continue;
    remember(move);
    remember({move.to, move.to});
    const auto is_worse = [&](Place other) { return *board_.reward(other) < *reward; };
    ranking_.insert(std::ranges::find_if(ranking_, is_worse), move.to);
    continuing.push_back(move.to);
  }
  train(kStepsPerMeasurement * continuing.size());
  // At least half of the episodes are new, or the walks would drift away from the best for good.
  std::ranges::sort(continuing, {}, [&](Place place) { return *board_.reward(place); });
  const std::size_t ended = continuing.size() - std::min(continuing.size(), (count + 1) / 2);

  Places found;
  for (int fruitless = 0; found.size() < count && fruitless < kMostFruitlessEpisodes;) {
    const bool is_new = continuing.size() <= ended;
    const Place start = is_new ? first_place() : continuing.back();
    if (!is_new) continuing.pop_back();
    const std::optional<Transition> move = walk(start, is_new, found);
    fruitless = move ? 0 : fruitless + 1;
    if (!move) continue;
    waiting_.push_back(*move);
    found.push_back(move->to);
  }
  return found;
}

Places Agent::best_path() {
  Places path{0};
  while (true) {
    Places options = outlooks_[path.back()].next;
    std::erase_if(options, [&](Place next) {
      return !board_.reward(next) || std::ranges::count(path, next) > 0;
    });
    options.push_back(path.back());
    const Place next = best_move(path.back(), options);
    if (next == path.back()) return path;
    path.push_back(next);
  }
}

}  // namespace dojo::learn
