#include "tune/expert/stage.h"

#include <algorithm>
#include <cmath>

#include "core/moves/sums.h"
#include "tune/expert/contraction.h"
#include "tune/expert/order.h"
#include "tune/expert/shape_choice.h"
#include "tune/expert/units.h"

namespace dojo::expert {
namespace {

/// The outermost index of the statement's sum along which blocks of about `terms` can be cut.
std::optional<Blocks> blocking_for(const Player& player, const Assign& statement,
                                   std::int64_t terms) {
  std::vector<Range> ranges;
  for_each_expr(statement.value, [&](const Expr& part) {
    if (ranges.empty() && part.as<Reduce>()) ranges = part.as<Reduce>()->ranges;
  });
  Facts facts = player.facts_at(statement.name).inside(statement.ranges);
  for (auto range = ranges.begin(); range != ranges.end(); ++range) {
    facts = facts.inside(*range);
    const auto most_inside = short_count({range + 1, ranges.end()}, facts);
    double likely_inside = 1;
    for (auto inner = range + 1; inner != ranges.end(); ++inner) {
      likely_inside *= player.likely_extent(*inner, facts.ranges());
    }
    const auto size = static_cast<std::int64_t>(static_cast<double>(terms) / likely_inside);
    if (most_inside && size >= 1) {
      return Blocks{range->name, std::min(size, kLongestShortSum / *most_inside)};
    }
  }
  return std::nullopt;
}

/// The statement's indices whose loops were merged into, or are, the loop `name`.
Names indices_in(const Player& player, const std::string& name, const Stage& stage) {
  Names indices;
  const Assign store = player.assign(stage.statement.name);
  for (std::size_t dimension = 0; dimension < store.target.subscripts.size(); ++dimension) {
    if (depends_on(store.target.subscripts[dimension], name)) {
      indices.merge(variables_of(stage.statement.target.subscripts[dimension]));
    }
  }
  return indices;
}

/// Lanes that only gather across short rows gain less than fusing the rows does.
bool reads_along_lanes(const Nest& innermost, const Shape& shape) {
  return shape.packs || std::ranges::any_of(innermost.operands, [&](const Operand& operand) {
           return std::abs(operand.stride(shape.vector)) <= 2 && operand.uses(shape.vector);
         });
}

/// Where lanes run along the sum, the largest operand is read in place for each value of the
/// indices that it lacks. If it overflows the cache, it counts as a panel that those reuse.
void note_rereading(const Player& player, Stage& stage) {
  const Buffers buffers = buffers_of(player.program());
  std::optional<Access> largest;
  double most = panel_budget(player.target());
  for (const Use& use : uses_in({Stmt::make(stage.statement)})) {
    const double bytes = player.likely_bytes(buffers.at(use.access.buffer));
    if (use.ranges.size() == stage.statement.ranges.size() || bytes <= most) continue;
    largest = use.access;
    most = bytes;
  }
  if (!largest) return;
  for (const Range& range : stage.statement.ranges) {
    if (depends_on(*largest, range.name)) continue;
    stage.reuse[range.name] = player.likely_extent(range, stage.statement.ranges);
    stage.panel_bytes = most;
  }
}

}  // namespace

double Stage::reuse_after(const std::string& index) const {
  double uses = 1;
  const auto place = std::ranges::find(statement.ranges, index, &Range::name);
  for (const Range& range : std::ranges::subrange(place, statement.ranges.end())) {
    if (range.name != index && reuse.contains(range.name)) uses *= reuse.at(range.name);
  }
  return uses;
}

Stage plan_stage(const Player& player, const std::string& statement) {
  Stage stage{player.assign(statement)};
  Player trial = player;
  const Words loops = open_stage(trial, stage);
  if (loops.empty() || !find_loop(trial.program().body, loops.front())) return stage;
  const std::string top = merge_contiguous_loops(trial, loops.front());
  const Nest nest = describe(trial, top);
  const Shape shape = expected_shape(trial, nest);
  const Words free = names_of(free_loops(nest));
  const Nest& innermost = *spine_of(nest).back();
  const std::vector<Index>& subscripts = stage.statement.target.subscripts;
  if (innermost.accumulators == 0 && !subscripts.empty()) {
    stage.vector_indices = variables_of(subscripts.back());
  } else if (std::ranges::count(free, shape.vector) > 0 && reads_along_lanes(innermost, shape)) {
    stage.vector_indices = indices_in(trial, shape.vector, stage);
  }
  const std::vector<const Nest*> reusing = reusing_loops(nest, shape.vector);
  if (is_contraction(nest, shape) && !reusing.empty()) {
    Names indices;
    for (const Nest* loop : reusing) {
      indices.merge(indices_in(trial, loop->name, stage));
    }
    for (const Range& range : stage.statement.ranges) {
      if (indices.contains(range.name))
        stage.reuse[range.name] = player.likely_extent(range, stage.statement.ranges);
    }
    stage.panel_bytes = all_panel_bytes(nest, shape);
    if (shape.is_on_tiles) stage.rows_on_tiles = shape.interleaved.front().copies;
  }
  if (innermost.accumulators > 0 && shape.vector == innermost.name) note_rereading(player, stage);
  if (const auto terms = terms_per_block(trial, nest, shape)) {
    stage.blocking = blocking_for(player, stage.statement, *terms * innermost.terms_in_step());
  }
  return stage;
}

Words open_stage(Player& player, const Stage& stage) {
  const std::string& name = stage.statement.name;
  Words made;
  const auto open_in_blocks = [&] { made = player.play(moves::open(name, *stage.blocking)); };
  if (!stage.blocking || !player.attempt_all(open_in_blocks)) made = player.play(moves::open(name));
  if (!terms_of_units(player, stage.statement).empty()) tensorise_loops(player, made);
  made.resize(stage.statement.ranges.size());
  return made;
}

}  // namespace dojo::expert
