#include "expert/threads.h"

#include <algorithm>
#include <cmath>

#include "moves/build.h"

namespace dojo::expert {
namespace {

/// In assignments to single elements.
constexpr double kWorthThreads = 32'768;
constexpr double kWellBalanced = 0.85;

struct Load {
  double assignments = 0;
  /// It depends on a size that could be anything.
  bool is_guess = false;
};

Load load_of(const Player& player, const std::string& loop) {
  Load load;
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

bool run_in_parallel(Player& player, const std::string& name) {
  if (player.attempt("parallel", name)) return true;
  const Loop loop = player.loop(name);
  if (loop.marks != Marks{} || Player::loops_in(loop.body).empty()) return false;
  return player.attempt_all([&] {
    const Names own = buffers_declared(loop.body);
    for (const std::string& total : buffers_written(loop.body)) {
      if (!own.contains(total)) player.play("split_reduction", total, name);
    }
    player.play("parallel", name);
  });
}

/// A loop that may well run only once is merged with the next, so that any size keeps threads busy.
bool share_merged(Player& player, const std::string& name) {
  Player trial = player;
  std::string merged;
  if (!trial.attempt_all([&] { merged = trial.play("merge", name).front(); })) return false;
  const bool wants_more = balance_of(trial, merged) < kWellBalanced;
  const bool is_shared =
      wants_more ? share_merged(trial, merged) : trial.attempt("parallel", merged);
  if (is_shared) player = trial;
  return is_shared;
}

bool share_nest(Player& player, const std::string& name) {
  const Load load = load_of(player, name);
  if (load.assignments < kWorthThreads && !load.is_guess) return false;
  const Loop loop = player.loop(name);
  const bool is_balanced = balance_of(player, name) >= kWellBalanced;
  const bool may_be_short = player.is_guess(loop.range.extent()) &&
                            !player.facts_at(name).constant_upper_bound(loop.range.extent());
  if ((!is_balanced || may_be_short) && share_merged(player, name)) return true;
  if (is_balanced && run_in_parallel(player, name)) return true;
  bool any = false;
  if (loop.marks.vector == 1 && loop.marks.interleave == 1) {
    for (const std::string& inner : Player::loops_in(loop.body)) {
      any = share_nest(player, inner) || any;
    }
  }
  const bool may_repeat = loop.range.extent().as_constant().value_or(2) > 1;
  return any || (!is_balanced && may_repeat && run_in_parallel(player, name));
}

}  // namespace

void share_among_threads(Player& player) {
  if (player.target().threads == 1) return;
  for (const std::string& top : Player::loops_in(player.program().body)) {
    share_nest(player, top);
  }
}

}  // namespace dojo::expert
