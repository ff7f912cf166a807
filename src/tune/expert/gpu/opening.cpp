#include "tune/expert/gpu/opening.h"

#include <algorithm>
#include <ranges>

#include "core/moves/build.h"
#include "core/moves/sums.h"
#include "core/moves/turn.h"
#include "tune/expert/gpu/kinds.h"
#include "tune/expert/joining.h"
#include "tune/expert/order.h"

namespace dojo::expert {
namespace {

enum class Layout : std::uint8_t { Rows, Columns, Product };

/// What a statement's reductions look like once it is open.
struct Reducing {
  Layout layout = Layout::Rows;
  double results = 1;
  double terms = 1;
};

/// The ranges of the outermost reductions, if they all have the same.
std::vector<Range> reduced_ranges(const Assign& statement) {
  std::set<std::vector<Range>> all;
  for_each_expr(statement.value, [&](const Expr& part) {
    if (const auto* reduction = part.as<Reduce>()) all.insert(reduction->ranges);
  });
  return all.size() == 1 ? *all.begin() : std::vector<Range>{};
}

/// The loops that opening a statement has put around it.
Words own_loops(const Player& opened, const std::string& statement, std::size_t count) {
  const Words around = loops_around(opened, statement);
  return {around.end() - static_cast<std::ptrdiff_t>(std::min(count, around.size())), around.end()};
}

std::optional<Reducing> reducing_of(Player trial, const std::string& statement) {
  const Assign whole = trial.assign(statement);
  Reducing reducing;
  for (const Range& range : reduced_ranges(whole)) {
    reducing.terms *= trial.likely_extent(range, whole.ranges);
  }
  if (reducing.terms == 1 || !trial.attempt(moves::open(statement))) return std::nullopt;
  if (whole.ranges.empty()) return reducing;
  const Nest nest = describe(trial, own_loops(trial, statement, whole.ranges.size()).front());
  const std::vector<const Nest*> loops = free_loops(nest);
  if (loops.size() != whole.ranges.size()) return std::nullopt;
  reducing.results = trips(loops);
  if (as_product(nest)) {
    reducing.layout = Layout::Product;
  } else if (!has_rows(*loops.back())) {
    reducing.layout = Layout::Columns;
  }
  return reducing;
}

/// The terms of a block, or nothing if the reductions are best left whole.
std::optional<double> terms_of_a_block(const Player& player, const Assign& statement,
                                       const Reducing& reducing) {
  const auto is_guess = [&](const Range& range) { return player.is_guess(range.extent()); };
  const auto is_fixed = [](const Range& range) { return range.extent().as_constant().has_value(); };
  const std::vector<Range> ranges = reduced_ranges(statement);
  // A product's partial results could outgrow its operands at other sizes.
  if (reducing.layout == Layout::Product && !std::ranges::all_of(ranges, is_fixed))
    return std::nullopt;
  double threads = reducing.results;
  double least = 32;
  if (reducing.layout == Layout::Rows) {
    threads *= static_cast<double>(usual_threads(player.target()));
    least = 4096;
  } else if (reducing.layout == Layout::Product) {
    threads /= 4;
    least = 128;
  }
  const double blocks = ample_threads(player.target()) / threads;
  if (blocks < 2) return std::nullopt;
  const double terms = static_cast<double>(
      power_of_two(reducing.terms / blocks, static_cast<std::int64_t>(least), kLongestShortSum));
  const bool may_be_long = reducing.terms >= 4 * terms || std::ranges::any_of(ranges, is_guess);
  if (!may_be_long || !player.choose_whether("spread " + statement.name, true, 1.3))
    return std::nullopt;
  return terms;
}

/// Of an opened statement: the first assignment that starts a total, the loop over blocks of terms,
/// and the totals.
struct Gathering {
  std::string first;
  std::string blocks;
  Words totals;
};

Gathering gathering_before(const Player& player, const std::string& statement,
                           const Names& earlier) {
  Gathering gathering;
  for (const Stmt& stmt : find_assign(player.program().body, statement)->before()) {
    const auto* start = stmt.as<Assign>();
    if (start && !earlier.contains(start->target.buffer)) {
      if (gathering.totals.empty()) gathering.first = start->name;
      gathering.totals.push_back(start->target.buffer);
    }
    if (stmt.as<Loop>() && !gathering.totals.empty())
      gathering.blocks = stmt.as<Loop>()->range.name;
  }
  if (gathering.blocks.empty()) throw Refusal("its reductions are under a condition");
  return gathering;
}

void open_in_two_nests(Player& player, const std::string& statement, const Reducing& reducing,
                       double terms) {
  const Assign whole = player.assign(statement);
  const Names earlier = names_of(player.program());
  player.play(moves::open(statement, blocks_of_about(player, reduced_ranges(whole), terms)));
  Gathering gathering = gathering_before(player, statement, earlier);
  while (only_loop(player.loop(gathering.blocks).body)) {
    gathering.blocks = player.play(moves::merge(gathering.blocks));
  }
  Words partials;
  for (const std::string& total : gathering.totals) {
    partials.push_back(player.play(moves::split_reduction(total, gathering.blocks)).buffer);
  }
  player.play(moves::reorder(gathering.blocks, gathering.first));
  Words loops = own_loops(player, statement, whole.ranges.size());
  for (const std::string& loop : loops | std::views::reverse) {
    for (const std::string& partial : partials) {
      player.play(moves::lift(partial));
    }
    player.play(moves::fission(loop, gathering.first));
  }
  if (reducing.layout == Layout::Rows) return;
  // Neighbouring threads have neighbouring results, so the blocks go outermost.
  for (const std::string& partial : partials) {
    for (std::int64_t dimension = std::ssize(loops); dimension > 0; --dimension) {
      player.play(moves::transpose(partial, dimension - 1, dimension));
    }
  }
  loops.push_back(gathering.blocks);
  reorder_loops(player, loops, {gathering.blocks});
}

/// A product's operands are copied to shared memory, and only that copy pays for the divisions.
void merge_all_terms(Player& player, const std::string& statement) {
  for (std::vector<Range> ranges = reduced_ranges(player.assign(statement)); ranges.size() > 1;
       ranges = reduced_ranges(player.assign(statement))) {
    if (!player.attempt(moves::merge(statement, ranges[ranges.size() - 2].name))) return;
  }
}

}  // namespace

void open_for_gpu(Player& player, const std::string& statement) {
  merge_contiguous_reductions(player, statement);
  const std::optional<Reducing> reducing = reducing_of(player, statement);
  if (reducing && reducing->layout == Layout::Product) merge_all_terms(player, statement);
  const auto terms =
      reducing ? terms_of_a_block(player, player.assign(statement), *reducing) : std::nullopt;
  if (terms && player.attempt_all([&] { open_in_two_nests(player, statement, *reducing, *terms); }))
    return;
  player.attempt(moves::open(statement));
}

}  // namespace dojo::expert
