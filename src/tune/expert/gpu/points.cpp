#include "tune/expert/gpu/points.h"

#include <algorithm>
#include <cmath>

#include "tune/expert/gpu/kinds.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// A shorter run of points is merged with the loops around it, at the price of divisions.
constexpr double kShortestRun = 128;
constexpr std::int64_t kTransposedTile = 32;

/// Another free loop along which a large operand is contiguous, where the last one jumps.
const Nest* crossing_loop(const std::vector<const Nest*>& loops) {
  const Nest& last = *loops.back();
  if (!last.inner.empty() || last.extent < kTransposedTile) return nullptr;
  for (const Operand& operand : last.operands) {
    const auto along = std::ranges::find_if(loops, [&](const Nest* loop) {
      return operand.stride(loop->name) == 1 && loop->extent >= kTransposedTile;
    });
    if (along != loops.end() && *along != &last && operand.uses(last.name)) return *along;
  }
  return nullptr;
}

/// Each thread turns four by four elements round in its registers.
void schedule_transposition(Player& player, Words loops, const std::string& crossing) {
  const Tiles columns = player.play(moves::split(loops.back(), kTransposedTile));
  const Tiles rows = player.play(moves::split(crossing, kTransposedTile));
  loops.back() = columns.outer;
  loops.push_back(columns.inner);
  const auto place = std::ranges::find(loops, crossing);
  *place = rows.inner;
  loops.insert(place, rows.outer);
  Words grid = loops;
  std::erase(grid, rows.inner);
  grid.pop_back();
  Words wanted = grid;
  wanted.push_back(rows.inner);
  reorder_loops(player, loops, wanted);
  bind_to_grid(player, grid);
  bind_to_threads(player, rows.inner, kTransposedTile / 4, 4);
  bind_to_threads(player, columns.inner, kTransposedTile / 4, 4);
}

/// Most assignments store along their last loop, but the loops may have been written in any order.
std::string with_stores_along_last_loop(Player& player, const std::string& top) {
  const Nest nest = describe(player, top);
  const std::vector<const Nest*> loops = free_loops(nest);
  Words wanted = names_of(loops);
  sort_by(wanted, [&](const std::string& loop) {
    return std::ranges::any_of(loops.back()->operands, [&](const Operand& operand) {
      return operand.is_store && operand.stride(loop) == 1;
    });
  });
  return player.attempt_all([&] { reorder_loops(player, names_of(loops), wanted); })
             ? wanted.front()
             : top;
}

}  // namespace

void schedule_points(Player& player, const std::string& top) {
  const Target& target = player.target();
  const Nest nest =
      describe(player, merge_contiguous_loops(player, with_stores_along_last_loop(player, top)));
  const std::vector<const Nest*> free = free_loops(nest);
  if (free.empty()) throw Refusal("its merged loops are not known to be independent");
  const Nest* crossing = crossing_loop(free);
  if (crossing &&
      player.attempt_all([&] { schedule_transposition(player, names_of(free), crossing->name); }))
    return;

  Words loops = merge_outward(player, names_of(free), kShortestRun);
  const std::string last = loops.back();
  const double extent =
      player.likely_extent(player.loop(last).range, player.facts_at(last).ranges());
  const bool runs_help = free.back()->inner.empty() && loops.size() == free.size() &&
                         trips(free) >= 4 * ample_threads(target);
  const std::int64_t each = player.choose_number("each " + top, runs_help ? 4 : 1, {1, 4, 8});
  const double filling =
      std::min(extent / static_cast<double>(each), trips(free) / target.multiprocessors);
  const std::int64_t threads = player.choose_number(
      "threads " + top, power_of_two(filling, 32, usual_threads(target)), {64, 128, 256});
  const Tiles parts = player.play(moves::split(last, threads * each));
  loops.back() = parts.outer;
  bind_to_grid(player, loops);
  bind_to_threads(player, parts.inner, threads, each);
}

}  // namespace dojo::expert
