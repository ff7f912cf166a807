#include "tune/expert/edges.h"

#include <algorithm>

#include "tune/expert/nest.h"

namespace dojo::expert {
namespace {

/// In registers. A shorter loop would gain only more tails.
constexpr int kShortestPartitioned = 4;
constexpr int kMostCuts = 3;

/// A streamed row is left whole, since each part would have ragged ends of its own.
bool may_gain_from_cuts(const Player& player, const Loop& loop) {
  const auto streams = [](const Stmt& stmt) {
    return stmt.as<Assign>() && stmt.as<Assign>()->stream;
  };
  const std::int64_t lanes = lanes_of(player, loop.range.name);
  return loop.marks.vector > 1 && !loop.marks.parallel && !any_stmt(loop.body, streams) &&
         loop.range.extent().as_constant().value_or(0) >= kShortestPartitioned * lanes;
}

void cut_edges(Player& player, const std::string& name, int cuts) {
  if (cuts == 0 || !may_gain_from_cuts(player, player.loop(name))) return;
  Player trial = player;
  std::string rest;
  if (!trial.attempt_all([&] { rest = trial.play(moves::partition(name)); })) return;
  // A cut that moves, as along a triangle, would need a tail of every length.
  if (!trial.loop(rest).range.extent().as_constant() ||
      !trial.choose_whether("partition " + name, true, 1.1)) {
    return;
  }
  player = trial;
  cut_edges(player, name, cuts - 1);
  cut_edges(player, rest, cuts - 1);
}

}  // namespace

void partition_edges(Player& player) {
  if (player.target().has_cheap_masks) return;
  for_each_stmt(run_time_statements(player.program()), [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (loop && loop->marks.vector > 1) cut_edges(player, loop->range.name, kMostCuts);
  });
}

}  // namespace dojo::expert
