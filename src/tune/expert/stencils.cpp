#include "tune/expert/stencils.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "core/moves/build.h"
#include "tune/expert/grid.h"
#include "tune/expert/loops.h"
#include "tune/expert/time_tiles.h"

namespace dojo::expert {
namespace {

/// Proving the order of sweeps takes time for each pair.
constexpr std::size_t kMostSweeps = 12;
/// A tile of a chain is this many times as long as what it computes twice.
constexpr std::int64_t kRowsForEachRepeated = 16;

/// The loop along the statement's first axis, and then those inside it.
Words open_sweep(Player& player, const Assign& statement) {
  Words loops;
  if (!range_along(statement, 0)) loops = player.play(moves::enclose(statement.name));
  if (holds_array_code({Stmt::make(statement)})) {
    const Words made = player.play(moves::open(statement.name));
    loops.insert(loops.end(), made.begin(), made.begin() + std::ssize(statement.ranges));
  }
  return loops;
}

/// Makes one loop of them all, which keeps the first's name.
std::string join_sweeps(Player& player, const Words& sweeps) {
  for (const std::string& sweep : sweeps | std::views::drop(1)) {
    player.play(moves::trail(sweeps.front(), sweep));
  }
  return sweeps.front();
}

Words declared_directly_in(const Block& block) {
  Words names;
  for (const Stmt& stmt : block) {
    if (const auto* declaration = stmt.as<Declare>()) names.push_back(declaration->buffer.name);
  }
  return names;
}

class TimeTiler {
 public:
  TimeTiler(Player& player, const TimeTiles& tiles, Frame& frame)
      : player_(player), tiles_(tiles), frame_(frame) {}

  void run(const Grid& grid, std::string time) {
    for (const Assign& statement : grid.statements) {
      open_sweep(player_, statement);
    }
    const bool takes_several = tiles_.band_axis || tiles_.steps > 1;
    if (takes_several && player_.loop(time).range.extent() != tiles_.steps) {
      const Tiles parts = player_.play(moves::split(time, tiles_.steps));
      frame_.loops.insert(parts.outer);
      time = parts.inner;
    }
    frame_.loops.insert(time);
    tiles_.band_axis ? cut_in_bands(time) : make_single_front(time);
  }

 private:
  Words sweeps_of(const std::string& time) const {
    return Player::loops_in(player_.loop(time).body);
  }

  void swap_axes(const std::string& time) {
    for (const std::string& sweep : sweeps_of(time)) {
      player_.play(moves::interchange(sweep));
    }
  }

  /// Each step runs some rows behind the one before.
  void slant(const std::string& time, const std::string& rows) {
    player_.attempt(moves::skew(time));
    player_.play(moves::interchange(time));
    if (tiles_.stride == 1) return;
    player_.attempt_all([&] {
      const Tiles parts = player_.play(moves::split(rows, tiles_.stride));
      player_.play(moves::interchange(parts.inner));
      frame_.loops.insert({parts.outer, parts.inner});
    });
  }

  void make_single_front(const std::string& time) {
    const std::string rows = join_sweeps(player_, sweeps_of(time));
    frame_.loops.insert(rows);
    for (const std::string& temporary : declared_directly_in(player_.loop(time).body)) {
      player_.play(moves::fold(temporary, 0));
      if (tiles_.steps > 1) player_.play(moves::lift(temporary));
    }
    if (tiles_.steps > 1) slant(time, rows);
  }

  void cut_in_bands(const std::string& time) {
    const bool is_across = tiles_.band_axis == 1;
    if (is_across) swap_axes(time);
    Words phases = player_.play(moves::band(time, tiles_.band_size));
    phases.resize(std::min<std::size_t>(phases.size(), 2));
    for (const std::string& phase : phases) {
      const std::string steps = sweeps_of(phase).front();
      frame_.loops.insert({phase, steps});
      if (tiles_.is_shared) frame_.shared.insert(phase);
      if (is_across) swap_axes(steps);
      // A seam along the first axis is no deeper than a front would be.
      if (!tiles_.has_front || (!is_across && phase != phases.front())) continue;
      player_.attempt_all([&] {
        const std::string rows = join_sweeps(player_, sweeps_of(steps));
        if (tiles_.steps > 1) slant(steps, rows);
        frame_.loops.insert(rows);
      });
    }
  }

  Player& player_;
  const TimeTiles& tiles_;
  Frame& frame_;
};

/// Returns whether the loop takes steps over a grid.
bool tile_in_time(Player& player, const std::string& time, Frame& frame) {
  const Loop loop = player.loop(time);
  std::vector<Assign> statements;
  for (const Stmt& stmt : loop.body) {
    if (const auto* statement = stmt.as<Assign>()) statements.push_back(*statement);
    if (!stmt.as<Assign>() && !stmt.as<Declare>()) return false;
  }
  if (statements.size() > kMostSweeps) return false;
  const auto grid = grid_of(player, statements);
  const auto has_window = [](const GridAxis& axis) {
    return axis.insets && axis.insets->slope > 0;
  };
  if (!grid || std::ranges::none_of(grid->axes, has_window)) return false;
  const auto is_whole = [&](const Assign& statement) {
    return statement.ranges.size() == grid->axes.size();
  };
  if (std::ranges::none_of(statements, is_whole)) return false;

  const auto tiles = plan_time_tiles(player, *grid, time);
  Frame larger = frame;
  if (tiles && player.attempt_all([&] { TimeTiler(player, *tiles, larger).run(*grid, time); })) {
    frame = larger;
  }
  return true;
}

/// Stencils of which each feeds later ones through a temporary.
class Chain {
 public:
  Chain(Player& player, const Grid& grid, std::size_t axis, Frame& frame)
      : player_(player), grid_(grid), axis_(axis), frame_(frame) {}

  void run() {
    Words sweeps;
    for (const Assign& statement : grid_.statements) {
      const Words loops = open_sweep(player_, statement);
      sweeps.push_back(loops[axis_]);
    }
    const bool is_whole = player_.target().threads == 1 && axis_ == 0 && !is_along_lanes();
    is_whole ? roll(sweeps, 0) : cut_in_tiles(sweeps);
  }

 private:
  bool is_along_lanes() const { return axis_ + 1 == grid_.axes.size(); }

  /// From the last to the first.
  Words temporaries() const {
    Words names;
    for (const Assign& statement : grid_.statements | std::views::reverse | std::views::drop(1)) {
      names.push_back(statement.target.buffer);
    }
    return names;
  }

  void roll(const Words& sweeps, std::size_t dimension) {
    const std::string rows = join_sweeps(player_, sweeps);
    for (const std::string& temporary : temporaries()) {
      if (!player_.program().parameter(temporary)) {
        player_.play(moves::fold(temporary, static_cast<std::int64_t>(dimension)));
      }
    }
    frame_.loops.insert(rows);
  }

  std::int64_t tile_size() const {
    const Target& target = player_.target();
    const std::int64_t repeated = 2 * grid_.axes[axis_].insets->deepest(1);
    const double outer = grid_.points() / grid_.points(axis_);
    const double share = grid_.axes[axis_].extent * outer / target.threads;
    const double cache = static_cast<double>(is_along_lanes() ? target.l1_bytes : target.l2_bytes);
    const double fitting = cache / 2 / grid_.bytes(axis_ + 1);
    const double size = is_along_lanes() ? std::bit_floor(static_cast<std::uint64_t>(fitting))
                                         : std::min<double>(repeated * kRowsForEachRepeated, share);
    const auto rule = std::max<std::int64_t>(static_cast<std::int64_t>(std::ceil(size)), 1);
    return player_.choose_number("chain_tile " + grid_.statements.back().name, rule,
                                 {rule / 2, 4 * rule});
  }

  /// Each tile of the last stencil computes what it needs of the others, so tiles are independent.
  void cut_in_tiles(Words sweeps) {
    const Tiles parts = player_.play(moves::split(sweeps.back(), tile_size()));
    sweeps.back() = parts.inner;
    for (const std::string& temporary : temporaries()) {
      player_.play(moves::compute_at(temporary, parts.outer));
    }
    frame_.loops.merge(player_.facts_at(parts.inner).range_names());
    if (is_along_lanes() || axis_ > 0) return;
    player_.attempt_all([&] {
      for (const std::string& sweep : sweeps) {
        player_.attempt(moves::rebase(sweep));
      }
      roll(sweeps, 0);
    });
  }

  Player& player_;
  const Grid& grid_;
  std::size_t axis_;
  Frame& frame_;
};

/// Drops the statements at the start whose results stay in memory anyway.
std::vector<Assign> fed_part(const Player& player, std::vector<Assign> statements) {
  const auto first = std::ranges::find_if(statements, [&](const Assign& statement) {
    return !player.program().parameter(statement.target.buffer);
  });
  statements.erase(statements.begin(), first);
  return statements;
}

void tile_chain(Player& player, const std::vector<Assign>& run, Frame& frame) {
  const std::vector<Assign> statements = fed_part(player, run);
  if (statements.size() < 2 || statements.size() > kMostSweeps) return;
  const auto grid = grid_of(player, statements);
  const auto axis = grid ? grid->first_window() : std::nullopt;
  if (!axis) return;
  // Statements that share the axes before this one are grouped along those, if that is enough.
  const Target& target = player.target();
  const bool overflows = grid->bytes(*axis) > static_cast<double>(target.l2_bytes) / 2;
  const bool rule = overflows || (*axis == 0 && grid->is_guess());
  if (!rule && grid->bytes(*axis) <= static_cast<double>(target.l1_bytes)) return;
  if (!player.choose_whether("chain " + statements.back().name, rule, rule ? 1.4 : 1)) return;
  Frame larger = frame;
  if (player.attempt_all([&] { Chain(player, *grid, *axis, larger).run(); })) frame = larger;
}

/// The runs of neighbouring statements that each sweep a whole grid of one rank.
std::vector<std::vector<Assign>> runs_of_sweeps(const Player& player, const Block& block) {
  std::vector<std::vector<Assign>> runs(1);
  for (const Stmt& stmt : block) {
    if (stmt.as<Declare>()) continue;
    const auto* statement = stmt.as<Assign>();
    const bool is_whole = statement &&
                          statement->ranges.size() == statement->target.subscripts.size() &&
                          is_sweep(player, *statement);
    const bool continues = is_whole && (runs.back().empty() || runs.back().back().ranges.size() ==
                                                                   statement->ranges.size());
    if (!continues) runs.emplace_back();
    if (is_whole) runs.back().push_back(*statement);
  }
  return runs;
}

}  // namespace

Frame tile_stencils(Player& player) {
  Frame frame;
  const Block body = player.program().body;
  for (const std::string& top : Player::loops_in(body)) {
    tile_in_time(player, top, frame);
  }
  for (const std::vector<Assign>& run : runs_of_sweeps(player, body)) {
    tile_chain(player, run, frame);
  }
  return frame;
}

void schedule_within(Player& player, const std::string& top, const Frame& frame) {
  if (!frame.loops.contains(top)) return schedule_nest(player, top);
  for (const std::string& inner : Player::loops_in(player.loop(top).body)) {
    schedule_within(player, inner, frame);
  }
  if (frame.shared.contains(top)) player.attempt(moves::parallel(top));
}

}  // namespace dojo::expert
