#include "tune/expert/gpu/gpu.h"

#include "core/analysis/marks.h"
#include "core/analysis/teams.h"
#include "tune/expert/gpu/opening.h"
#include "tune/expert/gpu/points.h"
#include "tune/expert/gpu/products.h"
#include "tune/expert/gpu/rows.h"
#include "tune/expert/simplify.h"
#include "tune/expert/variance.h"

namespace dojo::expert {
namespace {

/// With less work in each step of a loop, one block takes less time than a launch for each.
constexpr double kWorthALaunch = 16384;

bool bind_free_nest(Player& player, const Nest& nest) {
  const std::vector<const Nest*> loops = free_loops(nest);
  if (loops.empty()) return false;
  const std::optional<Product> product = as_product(nest);
  return (product && player.attempt_all([&] { schedule_product(player, nest, *product); })) ||
         (has_rows(*loops.back()) && player.attempt_all([&] { schedule_rows(player, nest); })) ||
         player.attempt_all([&] { schedule_points(player, nest.name); });
}

/// A loop whose steps are in order, around one whose are not, as in a scan down columns.
std::optional<std::string> with_free_loop_outside(Player& player, const Nest& nest) {
  if (!nest.holds_only_a_loop || !nest.inner.front().is_free) return std::nullopt;
  Player trial = player;
  const std::string& inner = nest.inner.front().name;
  if (!trial.attempt(moves::interchange(nest.name)) || !describe(trial, inner).is_free)
    return std::nullopt;
  player = trial;
  return inner;
}

void bind_nest(Player& player, const std::string& top) {
  if (player.loop(top).range.step != 1) player.attempt(moves::rebase(top));
  const Nest nest = describe(player, top);
  if (bind_free_nest(player, nest)) return;
  if (const auto outer = nest.is_free ? std::nullopt : with_free_loop_outside(player, nest)) {
    bind_nest(player, *outer);
    return;
  }
  const bool launches_steps = trips_within(nest) >= kWorthALaunch && player.attempt_all([&] {
    bind_unmarked_nests(player, player.loop(top).body);
    if (!has_grid_loop(player.loop(top).body)) throw Refusal("no step has a grid");
  });
  if (!launches_steps) share_among_team(player, top, usual_threads(player.target()));
}

}  // namespace

void bind_unmarked_nests(Player& player, const Block& block) {
  for (const std::string& name : Player::loops_in(block)) {
    const Loop loop = player.loop(name);
    if (!has_marks({Stmt::make(loop)})) {
      bind_nest(player, name);
    } else if (loop.marks == Marks{} && has_grid_loop(loop.body)) {
      bind_unmarked_nests(player, loop.body);
    }
  }
}

void play_for_gpu(Player& player) {
  simplify_statements(player);
  split_variances(player);
  for (const std::string& statement : array_statements(player.program())) {
    open_for_gpu(player, statement);
  }
  player.attempt(moves::open());
  fuse_rows(player);
  bind_unmarked_nests(player, run_time_statements(player.program()));
}

}  // namespace dojo::expert
