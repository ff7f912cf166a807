#include "tune/expert/overlap.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/uses.h"
#include "tune/expert/joining.h"

namespace dojo::expert {
namespace {

/// The first and last rows of a run overlap with nothing.
constexpr double kFewestOverlappedRows = 8;
constexpr double kMostRowsForAThread = 128;

/// The loops around an assignment that are inside `outer`.
Words loops_within(const Player& player, const std::string& outer, const std::string& statement) {
  const Words loops = loops_around(player, statement);
  const auto place = std::ranges::find(loops, outer);
  return place == loops.end() ? Words{} : Words(place + 1, loops.end());
}

double extent_of(const Player& player, const std::string& loop) {
  return player.likely_extent(player.loop(loop).range, player.facts_at(loop).ranges());
}

double trips_of(const Player& player, const Words& loops) {
  double product = 1;
  for (const std::string& loop : loops) {
    product *= extent_of(player, loop);
  }
  return product;
}

/// Whether the loops hold a vector loop at their end, and no other marks.
bool is_plain_pass(const Player& player, const Words& loops) {
  const auto is_marked = [&](const std::string& name) {
    return player.loop(name).marks != Marks{};
  };
  return !loops.empty() && player.loop(loops.back()).marks.vector > 1 &&
         std::ranges::count_if(loops, is_marked) == 1;
}

/// The last earlier sum that runs over as many elements as the store does, perhaps in blocks.
std::optional<std::string> host_for(const Player& player, const std::string& rows,
                                    const Words& pass) {
  std::optional<std::string> host;
  for (const Use& use : uses_in(player.loop(rows).body)) {
    if (!use.accumulate || use.ranges.empty()) continue;
    if (use.ranges.front().name == pass.front()) break;
    const std::string& statement = use.stmt.as<Assign>()->name;
    const Words loops = loops_within(player, rows, statement);
    const double ratio = trips_of(player, loops) / trips_of(player, pass);
    const bool is_as_deep = loops.size() == pass.size() || loops.size() == pass.size() + 1;
    if (is_as_deep && ratio >= 1 && ratio < 2 && is_plain_pass(player, loops)) host = statement;
  }
  return host;
}

std::optional<Overlap> overlap_for(const Player& player, const std::string& store) {
  const Words around = loops_around(player, store);
  for (std::size_t depth = around.size(); depth-- > 0;) {
    const std::string& rows = around[depth];
    if (Player::loops_in(player.loop(rows).body).size() < 2) continue;
    const Words pass = loops_within(player, rows, store);
    const auto host = is_plain_pass(player, pass) ? host_for(player, rows, pass) : std::nullopt;
    return host ? std::optional(Overlap{rows, store, *host}) : std::nullopt;
  }
  return std::nullopt;
}

bool wants_overlap(const Player& player, const Overlap& overlap) {
  const Target& target = player.target();
  const double bytes = trips_of(player, loops_within(player, overlap.rows, overlap.store)) *
                       byte_size(player.assign(overlap.store).value.type());
  // Two rows, those on their way and the weights must share a cache. Rows that overflow the first
  // one make the loop wait for the second, unless they are so long that it waited already.
  const bool fits_first = 8 * bytes <= static_cast<double>(target.l1_bytes);
  const bool fits_last = bytes > static_cast<double>(target.l2_bytes) &&
                         4 * bytes * target.threads <= static_cast<double>(target.l3_bytes);
  const bool rule = fits_first || fits_last;
  return player.choose_whether("pipeline " + overlap.rows, rule, rule ? 1.1 : 1);
}

/// Overlapped rows depend on each other, so threads need runs of them to share.
std::string rows_for_one_thread(Player& player, const std::string& rows) {
  const double threads = player.target().threads;
  if (threads == 1) return rows;
  const double extent = extent_of(player, rows);
  const double runs = threads * std::ceil(extent / (threads * kMostRowsForAThread));
  return player.play(moves::split(rows, static_cast<std::int64_t>(std::ceil(extent / runs)))).inner;
}

}  // namespace

void play_overlap(Player& player, const Overlap& overlap) {
  const Words host = loops_within(player, overlap.rows, overlap.host);
  Words pass = loops_within(player, overlap.rows, overlap.store);
  player.play(moves::pipeline(rows_for_one_thread(player, overlap.rows), pass.front()));
  if (pass.size() < host.size()) {
    const auto block =
        player.facts_at(host.back()).constant_upper_bound(player.loop(host.back()).range.extent());
    const Tiles parts = player.play(moves::split(pass.back(), block.value_or(0)));
    pass.back() = parts.outer;
    pass.push_back(parts.inner);
  }
  const int width = player.loop(host.back()).marks.vector;
  for (std::size_t depth = 0; depth < pass.size(); ++depth) {
    join_loops(player, pass[depth], host[depth]);
  }
  if (player.loop(pass.back()).marks.vector != width)
    player.play(moves::vectorise(pass.back(), width));
}

std::vector<Overlap> plan_overlaps(const Player& player) {
  std::vector<Overlap> overlaps;
  for (const Use& use : uses_in(player.program().body)) {
    if (!use.writes || !use.stmt.as<Assign>()->stream) continue;
    const auto overlap = overlap_for(player, use.stmt.as<Assign>()->name);
    if (!overlap || std::ranges::count(overlaps, overlap->rows, &Overlap::rows) > 0 ||
        extent_of(player, overlap->rows) < kFewestOverlappedRows * player.target().threads) {
      continue;
    }
    Player trial = player;
    if (trial.attempt_all([&] { play_overlap(trial, *overlap); }) &&
        wants_overlap(player, *overlap)) {
      overlaps.push_back(*overlap);
    }
  }
  return overlaps;
}

}  // namespace dojo::expert
