#include "tune/expert/threads.h"

#include <algorithm>
#include <cmath>

#include "core/moves/build.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

/// What is worth threads may be misjudged by this factor, either way.
constexpr double kDoubtOfWorth = 16;
constexpr double kWellBalanced = 0.85;
constexpr double kCostliestWay = 1.5;
/// Of a nest's work, what starting and joining the threads' own arrays of totals may come to.
constexpr double kMostShareOfTotals = 0.02;

// What threads share: a loop, the loop merged with the next, or the loops inside it.
constexpr const char* kItself = "itself";
constexpr const char* kMerged = "merged";
constexpr const char* kInner = "inner";

struct Workload {
  double assignments = 0;
  /// It depends on a size that could be anything.
  bool is_guess = false;
};

/// In assignments to single elements, of which a core makes several in a cycle.
double worth_threads(const Target& target) { return 8 * target.costs.waking_threads; }

Workload load_of(const Player& player, const std::string& loop) {
  Workload load;
  const std::vector<Range> outer = player.facts_at(loop).ranges();
  for (const Use& use : uses_in({Stmt::make(player.loop(loop))})) {
    std::vector<Range> ranges = outer;
    double count = 1;
    for (const Range& range : use.ranges) {
      count *= player.likely_extent(range, ranges);
      load.is_guess |= player.is_guess(range.extent()) || reads_data(range.extent());
      ranges.push_back(range);
    }
    if (use.writes) load.assignments += count;
  }
  return load;
}

/// The share of the time for which the threads would all be busy.
double balance_of(const Player& player, const std::string& name) {
  const Loop loop = player.loop(name);
  const int group = std::max({loop.marks.vector, loop.marks.interleave, loop.marks.unroll});
  const double extent = player.likely_extent(loop.range, player.facts_at(name).ranges()) / group;
  const double threads = player.target().threads;
  const double rounds = std::ceil(std::floor(extent) / threads) + (extent - std::floor(extent));
  return extent / (rounds * threads);
}

/// What all iterations accumulate into, and what those hold between them.
struct Totals {
  Names names;
  double array_elements = 0;
};

Totals totals_of(const Player& player, const Loop& loop) {
  Totals totals;
  const Names own = buffers_declared(loop.body);
  const Buffers buffers = buffers_of(player.program());
  for (const Use& use : uses_in(loop.body)) {
    const Buffer& buffer = buffers.at(use.access.buffer);
    if (!use.accumulate || own.contains(buffer.name)) continue;
    const bool is_scatter = std::ranges::any_of(use.access.subscripts, reads_data);
    if (depends_on(use.access, loop.range.name) && !is_scatter) continue;
    const auto moves = [&](const Range& range) { return depends_on(use.access, range.name); };
    if (totals.names.insert(buffer.name).second &&
        (is_scatter || std::ranges::any_of(use.ranges, moves))) {
      totals.array_elements += player.likely_bytes(buffer) / byte_size(buffer.type);
    }
  }
  return totals;
}

/// Each iteration gets totals of its own, or each thread does if those are arrays.
void split_totals(Player& player, std::string name, const Totals& totals) {
  if (totals.array_elements > 0) {
    const Range range = player.loop(name).range;
    const double share = player.likely_extent(range, {}) / player.target().threads;
    name = player.play(moves::split(name, static_cast<std::int64_t>(std::ceil(share)))).outer;
  }
  for (const std::string& total : totals.names) {
    const Partials partials = player.play(moves::split_reduction(total, name));
    for (const std::string& row : partials.row_loops) {
      player.attempt(moves::vectorise(row, lanes_of(player, row)));
    }
  }
  player.play(moves::parallel(name));
}

/// A loop that may well run only once is merged with the next, so that any size keeps threads busy.
bool share_merged(Player& player, const std::string& name) {
  Player trial = player;
  std::string merged;
  if (!trial.attempt_all([&] { merged = trial.play(moves::merge(name)); })) return false;
  const bool wants_more = balance_of(trial, merged) < kWellBalanced;
  const bool is_shared =
      wants_more ? share_merged(trial, merged) : trial.attempt(moves::parallel(merged));
  if (is_shared) player = trial;
  return is_shared;
}

bool share_nest(Player& player, const std::string& name);

/// The loops inside, if they can be shared without it.
Words inner_loops(const Loop& loop) {
  const bool is_in_step = loop.marks.vector > 1 || loop.marks.interleave > 1;
  return is_in_step ? Words() : Player::loops_in(loop.body);
}

bool share_inner(Player& player, const std::string& name) {
  bool any = false;
  for (const std::string& inner : inner_loops(player.loop(name))) {
    any = share_nest(player, inner) || any;
  }
  return any;
}

bool share_by(Player& player, const std::string& name, const std::string& way) {
  if (way == kMerged) return share_merged(player, name);
  return way == kItself ? run_in_parallel(player, name) : share_inner(player, name);
}

/// The ways that the rule tries, in order.
Words ways_by_rule(const Player& player, const std::string& name) {
  const Index extent = player.loop(name).range.extent();
  const bool is_balanced = balance_of(player, name) >= kWellBalanced;
  const bool may_be_short =
      player.is_guess(extent) && !player.facts_at(name).constant_upper_bound(extent);
  Words ways;
  if (!is_balanced || may_be_short) ways.emplace_back(kMerged);
  if (is_balanced) ways.emplace_back(kItself);
  ways.emplace_back(kInner);
  if (!is_balanced && extent.as_constant().value_or(2) > 1) ways.emplace_back(kItself);
  return ways;
}

/// The ways that might also work, with what they would cost beside sharing the work evenly.
std::vector<Alternative> other_ways(const Player& player, const std::string& name,
                                    const Workload& load) {
  const Loop loop = player.loop(name);
  const double extent = player.likely_extent(loop.range, player.facts_at(name).ranges());
  std::vector<Alternative> ways{{kItself, 1 / balance_of(player, name)}};
  if (Player trial = player; trial.attempt(moves::merge(name))) ways.push_back({kMerged, 1.02});
  if (!inner_loops(loop).empty()) {
    ways.push_back({kInner, 1 + (extent * worth_threads(player.target()) / load.assignments)});
  }
  std::erase_if(ways, [](const Alternative& way) { return way.cost > kCostliestWay; });
  return ways;
}

/// Near the limit it is a matter of how quickly this machine wakes its threads.
bool is_worth_threads(const Player& player, const std::string& name, const Workload& load) {
  const double excess = load.assignments / worth_threads(player.target());
  if (load.is_guess || excess < 1 / kDoubtOfWorth || excess > kDoubtOfWorth) {
    return load.is_guess || excess >= 1;
  }
  const double other_cost = 1 + (0.1 * std::abs(std::log2(excess)));
  return player.choose_whether("threads " + name, excess >= 1, other_cost);
}

bool share_nest(Player& player, const std::string& name) {
  const Workload load = load_of(player, name);
  if (!is_worth_threads(player, name, load)) return false;
  const Player before = player;
  const Words ways = ways_by_rule(player, name);
  const auto rule = std::ranges::find_if(
      ways, [&](const std::string& way) { return share_by(player, name, way); });
  if (rule == ways.end()) return false;

  std::vector<Alternative> alternatives{{*rule}};
  for (const Alternative& way : other_ways(before, name, load)) {
    const bool is_tried = std::find(ways.begin(), rule + 1, way.value) != rule + 1;
    if (!is_tried) alternatives.push_back(way);
  }
  const std::string way = player.choose("share " + name, alternatives);
  if (Player other = before; way != *rule && share_by(other, name, way)) player = other;
  return true;
}

/// Rows that data picks may be the same, so each thread takes some columns of all of them. Every
/// element then gets its updates in the order that one thread gives.
void share_columns_of_scatter(Player& player, const std::string& top) {
  Words loops{top};
  while (const Loop* inner = only_loop(player.loop(loops.back()).body)) {
    loops.push_back(inner->range.name);
  }
  const Loop columns = player.loop(loops.back());
  const auto scatters = [](const Use& use) {
    return use.writes && std::ranges::any_of(use.access.subscripts, reads_data);
  };
  if (columns.marks.vector == 1 || std::ranges::none_of(uses_in(columns.body), scatters) ||
      !is_worth_threads(player, top, load_of(player, top))) {
    return;
  }
  const double groups = player.likely_extent(columns.range, {}) / columns.marks.vector;
  if (groups < 2) return;
  const auto share = static_cast<std::int64_t>(std::ceil(groups / player.target().threads));
  player.attempt_all([&] {
    loops.back() = player.play(moves::split(loops.back(), share * columns.marks.vector)).outer;
    reorder_loops(player, loops, {loops.back()});
    player.play(moves::parallel(loops.back()));
  });
}

bool has_threads(const Loop& loop) {
  return any_stmt({Stmt::make(loop)}, [](const Stmt& stmt) {
    return stmt.as<Loop>() && stmt.as<Loop>()->marks.parallel;
  });
}

}  // namespace

bool run_in_parallel(Player& player, const std::string& name) {
  if (player.attempt(moves::parallel(name))) return true;
  const Loop loop = player.loop(name);
  const Totals totals = totals_of(player, loop);
  const double extra = totals.array_elements * player.target().threads;
  if (loop.marks != Marks{} || (extra == 0 && Player::loops_in(loop.body).empty())) return false;
  if (extra > 0 && (!loop.range.extent().as_constant() ||
                    extra > kMostShareOfTotals * load_of(player, name).assignments)) {
    return false;
  }
  return player.attempt_all([&] { split_totals(player, name, totals); });
}

void share_among_threads(Player& player) {
  if (player.target().threads == 1) return;
  for (const std::string& top : player.top_loops()) {
    if (!has_threads(player.loop(top)) && !share_nest(player, top))
      share_columns_of_scatter(player, top);
  }
}

}  // namespace dojo::expert
