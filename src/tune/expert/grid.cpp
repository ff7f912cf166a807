#include "tune/expert/grid.h"

#include <algorithm>

#include "core/moves/build.h"

namespace dojo::expert {
namespace {

constexpr std::int64_t kWidestRadius = 8;
constexpr double kMostWindowTerms = 729;

/// The place in the grid at which the statement works.
Index position_along(const Assign& statement, std::size_t axis) {
  const auto range = range_along(statement, axis);
  return range ? index_of(*range) : statement.target.subscripts[axis];
}

/// How far `reader` may be from the place at which `writer` wrote what it uses.
std::optional<std::int64_t> reach_of(const Player& player, const Assign& reader,
                                     const Assign& writer, std::size_t axis) {
  const Index offset = writer.target.subscripts[axis] - position_along(writer, axis);
  const Facts outside = player.facts_at(reader.name);
  std::int64_t reach = 0;
  for (const Use& use : uses_of(writer.target.buffer, {Stmt::make(reader)})) {
    const Index gap = use.access.subscripts[axis] - offset - position_along(reader, axis);
    const Facts facts = outside.inside(use.ranges);
    const auto ahead = facts.constant_upper_bound(gap);
    const auto behind = facts.constant_upper_bound(-gap);
    if (!ahead || !behind || std::max(*ahead, *behind) > 2 * kWidestRadius) return std::nullopt;
    reach = std::max({reach, *ahead, *behind});
  }
  return reach;
}

std::optional<Insets> insets_along(const Player& player, const std::vector<Assign>& statements,
                                   std::size_t axis) {
  Reaches reaches(statements.size(), std::vector<std::int64_t>(statements.size()));
  for (std::size_t reader = 0; reader < statements.size(); ++reader) {
    for (std::size_t writer = 0; writer < statements.size(); ++writer) {
      const auto reach = reach_of(player, statements[reader], statements[writer], axis);
      if (!reach) return std::nullopt;
      reaches[reader][writer] = reaches[writer][reader] = std::max(reaches[reader][writer], *reach);
    }
  }
  return insets_for(reaches);
}

GridAxis axis_of(const Player& player, const std::vector<Assign>& statements, std::size_t axis) {
  GridAxis result{.insets = insets_along(player, statements, axis)};
  for (const Assign& statement : statements) {
    const auto range = range_along(statement, axis);
    if (!range) continue;
    const std::vector<Range> enclosing = player.facts_at(statement.name).ranges();
    result.extent = std::max(result.extent, player.likely_extent(*range, enclosing));
    result.is_guess |= player.is_guess(range->extent());
  }
  return result;
}

double point_bytes_of(const Player& player, const Grid& grid) {
  Block block;
  for (const Assign& statement : grid.statements) {
    block.push_back(Stmt::make(statement));
  }
  const Buffers buffers = buffers_of(player.program());
  double bytes = 0;
  for (const std::string& name : buffers_mentioned(block)) {
    const Buffer& buffer = buffers.at(name);
    const bool covers = player.likely_bytes(buffer) >= grid.points() / 2 * byte_size(buffer.type);
    if (covers && buffer.shape.size() >= grid.axes.size()) bytes += byte_size(buffer.type);
  }
  return std::max(bytes, 1.0);
}

}  // namespace

double Grid::points(std::size_t axis) const {
  return axis < axes.size() ? axes[axis].extent * points(axis + 1) : 1;
}

bool Grid::is_guess() const { return std::ranges::any_of(axes, &GridAxis::is_guess); }

std::optional<std::size_t> Grid::first_window() const {
  for (std::size_t axis = 0; axis < axes.size() && axes[axis].insets; ++axis) {
    if (axes[axis].insets->deepest(1) > 0) return axis;
  }
  return std::nullopt;
}

std::optional<Range> range_along(const Assign& statement, std::size_t axis) {
  const auto range = std::ranges::find_if(statement.ranges, [&](const Range& candidate) {
    return (statement.target.subscripts[axis] - index_of(candidate)).as_constant().has_value();
  });
  return range == statement.ranges.end() ? std::nullopt : std::optional(*range);
}

bool is_sweep(const Player& player, const Assign& statement) {
  const Names indices = names_of(statement.ranges);
  std::vector<Range> in_order;
  for (std::size_t axis = 0; axis < statement.target.subscripts.size(); ++axis) {
    const Index& subscript = statement.target.subscripts[axis];
    if (const auto range = range_along(statement, axis)) {
      in_order.push_back(*range);
    } else if (reads_data(subscript) || intersects(variables_of(subscript), indices)) {
      return false;
    }
  }
  const auto is_side_of_box = [&](const Range& range) {
    return range.step == 1 && buffers_read(range).empty() &&
           !intersects(variables_of(range.start), indices) &&
           !intersects(variables_of(range.stop), indices);
  };
  // An operand that only some of the indices move is one of a contraction.
  const auto is_in_window = [&](const Use& use) {
    double terms = 1;
    for (const Range& range : use.ranges) {
      if (!indices.contains(range.name)) terms *= player.likely_extent(range, use.ranges);
    }
    const auto moves = [&](const std::string& index) { return depends_on(use.access, index); };
    const bool is_partial =
        std::ranges::any_of(indices, moves) && !std::ranges::all_of(indices, moves);
    return terms == 1 || (terms <= kMostWindowTerms && !is_partial);
  };
  return !statement.target.subscripts.empty() && in_order == statement.ranges &&
         std::ranges::all_of(in_order, is_side_of_box) &&
         std::ranges::all_of(uses_in({Stmt::make(statement)}), is_in_window);
}

std::optional<Grid> grid_of(const Player& player, const std::vector<Assign>& statements) {
  if (statements.empty()) return std::nullopt;
  const std::size_t rank = statements.front().target.subscripts.size();
  Grid grid{statements};
  for (const Assign& statement : statements) {
    if (statement.target.subscripts.size() != rank || !is_sweep(player, statement)) {
      return std::nullopt;
    }
    grid.has_boundaries |= statement.ranges.size() < rank;
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    grid.axes.push_back(axis_of(player, statements, axis));
  }
  grid.point_bytes = point_bytes_of(player, grid);
  return grid;
}

}  // namespace dojo::expert
