#include "tune/expert/gpu/rows.h"

#include <algorithm>
#include <limits>

#include "core/analysis/teams.h"
#include "tune/expert/gpu/kinds.h"
#include "tune/expert/groups.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// Enough to repay joining the threads' results.
constexpr double kTermsOfAThread = 16;
constexpr std::int64_t kThreadsOfShortRows = 128;

std::optional<std::string> loop_after(const Player& player, const std::string& loop) {
  for (const Stmt& stmt : find_loop(player.program().body, loop)->after()) {
    if (stmt.as<Loop>()) return stmt.as<Loop>()->range.name;
    if (!stmt.as<Declare>()) break;
  }
  return std::nullopt;
}

/// Few teams should not be left with far longer rows than they have.
bool suits_same_teams(const Nest& first, const Nest& second, const Target& target) {
  const std::vector<const Nest*> rows = free_loops(first);
  const std::vector<const Nest*> others = free_loops(second);
  if (others.size() < rows.size() || as_product(second)) return false;
  const Nest& row = *others[rows.size() - 1];
  const double length = trips_within(row);
  if (length > 1 && others.size() == rows.size() && !has_rows(row)) return false;
  return length <= 4 * trips_within(*rows.back()) ||
         (trips(rows) >= 4.0 * target.multiprocessors && others.size() <= rows.size() + 1 &&
          others.back()->inner.empty());
}

bool fuse_with_next(Player& player, const std::string& top) {
  const auto next = loop_after(player, top);
  if (!next) return false;
  const Nest first = describe(player, top);
  const std::vector<const Nest*> rows = free_loops(first);
  if (rows.empty() || as_product(first) || !has_rows(*rows.back())) return false;
  const Nest second = describe(player, *next);
  if (!suits_same_teams(first, second, player.target())) return false;
  Player trial = player;
  const bool can_fuse = trial.attempt_all([&] {
    for (std::size_t depth = 0; depth < rows.size(); ++depth) {
      trial.play(moves::fuse(rows[depth]->name, free_loops(second)[depth]->name));
    }
  });
  if (!can_fuse || free_loops(describe(trial, top)).size() < rows.size() ||
      !player.choose_whether("group " + *next, true, 1.3)) {
    return false;
  }
  player = trial;
  return true;
}

/// How many iterations each thread takes at a time, so that several loads are under way at once.
std::int64_t iterations_at_a_time(const Nest& pass, std::int64_t threads) {
  const double each = pass.extent / static_cast<double>(threads);
  if (!pass.inner.empty() || each < 4) return 1;
  return pass.is_open ? 4 : power_of_two(each / 2, 4, 8);
}

void share_passes(Player& player, const std::string& row, std::int64_t threads) {
  bool any = false;
  for (const std::string& pass : Player::loops_in(player.loop(row).body)) {
    any = share_among_team(player, pass, threads) || any;
  }
  if (!any) throw Refusal("no loop of a row can be shared");
}

}  // namespace

void fuse_rows(Player& player) {
  Words loops;
  for_each_stmt(player.program().body, [&](const Stmt& stmt) {
    if (stmt.as<Loop>()) loops.push_back(stmt.as<Loop>()->range.name);
  });
  Names fused;
  for (const std::string& top : loops) {
    if (!find_loop(player.program().body, top) ||
        intersects(player.facts_at(top).range_names(), fused))
      continue;
    while (fuse_with_next(player, top)) {
      fused.insert(top);
    }
  }
  if (!fused.empty()) tighten_fused_loops(player);
}

bool share_among_team(Player& player, const std::string& loop, std::int64_t threads) {
  if (player.loop(loop).range.step != 1) player.attempt(moves::rebase(loop));
  const Nest pass = describe(player, loop);
  const auto team = static_cast<double>(threads);
  std::string merged;
  if (pass.holds_only_a_loop && pass.inner.front().extent < kTermsOfAThread * team &&
      player.attempt_all([&] {
        merged = player.play(moves::merge(loop));
        if (!share_among_team(player, merged, threads)) throw Refusal("merging does not help");
      })) {
    return true;
  }
  const auto share_this = [&] {
    player.attempt(moves::hoist(loop));
    bind_to_threads(player, loop, threads, iterations_at_a_time(pass, threads),
                    threads <= kWarpThreads ? GpuLevel::Warp : GpuLevel::Block);
  };
  const bool is_best_level = trips_within(pass) <= std::min(pass.extent, team - 1);
  if (is_best_level && player.attempt_all(share_this)) return true;
  bool any = false;
  for (const Nest& inner : pass.inner) {
    any = share_among_team(player, inner.name, threads) || any;
  }
  return any || (!is_best_level && player.attempt_all(share_this));
}

void schedule_rows(Player& player, const Nest& nest) {
  const Target& target = player.target();
  const std::vector<const Nest*> free = free_loops(nest);
  const double length = trips_within(*free.back());
  // A warp joins its results without a barrier, so it is worth some lost threads.
  double wanted = length <= 2 * kTermsOfAThread * kWarpThreads
                      ? std::min<double>(length / 4, kWarpThreads)
                      : length / kTermsOfAThread;
  wanted = std::max(wanted, std::min(ample_threads(target) / trips(free), length / 4));
  const std::int64_t team =
      player.choose_number("team " + nest.name, power_of_two(wanted, 4, usual_threads(target)),
                           {16, 32, 64, 128, 256, 512});
  const std::int64_t rows = std::min(kThreadsOfShortRows, usual_threads(target)) / team;

  const Words loops =
      merge_outward(player, names_of(free), std::numeric_limits<double>::infinity());
  const auto several_rows_to_a_block = [&] {
    const Tiles parts = player.play(moves::split(loops.back(), rows));
    Words grid = loops;
    grid.back() = parts.outer;
    bind_to_grid(player, grid);
    player.play(moves::bind_block(parts.inner, rows));
    share_passes(player, parts.inner, team);
  };
  if (rows > 1 && player.attempt_all(several_rows_to_a_block)) return;
  bind_to_grid(player, loops);
  share_passes(player, loops.back(), std::max<std::int64_t>(team, kWarpThreads));
}

}  // namespace dojo::expert
