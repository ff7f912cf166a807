#include "tune/learn/values.h"

#include <algorithm>

namespace dojo::learn {
namespace {

constexpr double kDiscount = 0.98;
/// To tell bad moves from worse ones would only take the network's attention.
constexpr double kWorstGain = -0.5;
constexpr std::size_t kReplayedAtOnce = 32;
constexpr int kStepsPerTarget = 24;

std::vector<Transition> moves_from(Place place, const Places& options) {
  std::vector<Transition> moves;
  moves.reserve(options.size());
  for (const Place next : options) {
    moves.push_back({place, next});
  }
  return moves;
}

}  // namespace

Values::Values(const StateGraph& states, std::uint64_t seed, std::optional<Network> prior)
    : states_(states),
      random_(seed),
      prior_(std::move(prior)),
      online_(2 * states.front().embedding.size(), random_),
      target_(online_.weights()) {}

/// Each row has the embedding before the move, and the change in it.
Array Values::actions(const std::vector<Transition>& moves) const {
  // The change is small beside the embedding, and matters more.
  constexpr float kWeightOfPlace = 0.25F;
  constexpr float kWeightOfChange = 2;
  const std::size_t width = states_.front().embedding.size();
  Array rows(Type::F32, {std::ssize(moves), static_cast<std::int64_t>(2 * width)});
  auto* row = reinterpret_cast<float*>(rows.data());
  for (const Transition& move : moves) {
    const Embedding& before = states_[move.from].embedding;
    const Embedding& after = states_[move.to].embedding;
    for (std::size_t at = 0; at < width; ++at) {
      row[at] = kWeightOfPlace * before[at];
      row[width + at] = kWeightOfChange * (after[at] - before[at]);
    }
    row += 2 * width;
  }
  return rows;
}

std::vector<float> Values::prior_gains(const Array& actions) const {
  return prior_ ? prior_->gains(actions) : std::vector<float>(actions.shape().front());
}

std::vector<float> Values::gains_by(const Network& network,
                                    const std::vector<Transition>& moves) const {
  const Array rows = actions(moves);
  std::vector<float> found = network.gains(rows);
  const std::vector<float> prior = prior_gains(rows);
  for (std::size_t at = 0; at < moves.size(); ++at) {
    found[at] = moves[at].from == moves[at].to ? 0 : found[at] + prior[at];
  }
  return found;
}

std::vector<float> Values::gains(const std::vector<Transition>& moves) const {
  return gains_by(online_, moves);
}

Place Values::best_move(Place place, const Places& options) const {
  const std::vector<float> found = gains(moves_from(place, options));
  return options[std::ranges::max_element(found) - found.begin()];
}

void Values::remember(const Transition& move) {
  if (remembered_.insert(move).second) replay_.push_back(move);
}

/// Only moves that were measured count. The most hopeful of many guesses is mostly error, which
/// would be handed down the path.
std::vector<Transition> Values::best_sequels(const std::vector<Transition>& moves) const {
  std::vector<Transition> sequels;
  for (const Transition& move : moves) {
    Places options{move.to};
    std::ranges::copy_if(states_[move.to].next, std::back_inserter(options),
                         [&](Place next) { return states_[next].reward.has_value(); });
    sequels.push_back({move.to, options.size() == 1 ? move.to : best_move(move.to, options)});
  }
  return sequels;
}

/// Double Q-learning: the online network picks the next move, and the target network values it.
std::vector<float> Values::targets_of(const std::vector<Transition>& moves) const {
  std::vector<float> targets = gains_by(target_, best_sequels(moves));
  for (std::size_t at = 0; at < moves.size(); ++at) {
    const double reached = *states_[moves[at].to].reward;
    const double value = std::max(reached, kDiscount * (reached + targets[at]));
    targets[at] = static_cast<float>(std::max(value - *states_[moves[at].from].reward, kWorstGain));
  }
  return targets;
}

void Values::train(std::size_t steps) {
  for (std::size_t step = 0; step < steps && !replay_.empty(); ++step) {
    std::vector<Transition> moves(kReplayedAtOnce);
    std::ranges::generate(moves, [&] { return random_.one_of(replay_); });
    const Array rows = actions(moves);
    std::vector<float> wanted = targets_of(moves);
    std::ranges::transform(wanted, prior_gains(rows), wanted.begin(), std::minus());
    online_.train(rows, wanted);
    if (++steps_ % kStepsPerTarget == 0) target_ = Network(online_.weights());
  }
}

}  // namespace dojo::learn
