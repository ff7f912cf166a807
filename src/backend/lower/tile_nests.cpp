#include "backend/lower/tile_nests.h"

#include <algorithm>
#include <ranges>

#include "backend/lower/tails.h"
#include "backend/lower/tiles.h"
#include "core/analysis/uses.h"

namespace dojo::lowering {
namespace {

/// An interleaved loop, taken apart.
struct RegisterTile {
  const Loop* rows = nullptr;
  /// The loops between that one and the vector loop, and the scalars that are set among them.
  std::vector<Range> between;
  Block scalars;
  const Loop* lanes = nullptr;
  /// Where the sum stands in the vector loop.
  std::size_t position = 0;
  TileSum sum;
};

std::optional<RegisterTile> as_register_tile(const Loop& rows) {
  RegisterTile tile{&rows};
  for (const Loop* loop = &rows; !tile.lanes;) {
    const Loop* inner = loop->body.empty() ? nullptr : loop->body.back().as<Loop>();
    if (!inner) return std::nullopt;
    tile.scalars.insert(tile.scalars.end(), loop->body.begin(), loop->body.end() - 1);
    if (inner->marks.vector > 1) {
      tile.lanes = inner;
    } else {
      tile.between.push_back(inner->range);
    }
    loop = inner;
  }
  for (; tile.position < tile.lanes->body.size(); ++tile.position) {
    const auto* loop = tile.lanes->body[tile.position].as<Loop>();
    if (const std::optional<TileSum> sum = loop ? tile_sum_in(*loop) : std::nullopt) {
      tile.sum = *sum;
      return tile;
    }
  }
  return std::nullopt;
}

/// Whether they only name values that do not change, and so may be run again.
bool can_repeat_scalars(const RegisterTile& tile) {
  const Names own = buffers_declared(tile.scalars);
  Names changing = buffers_written(tile.lanes->body);
  Names set;
  for (const Stmt& stmt : tile.scalars) {
    if (stmt.as<Declare>() || stmt.as<Prefetch>()) continue;
    const auto* assign = stmt.as<Assign>();
    if (!assign || assign->accumulate || !assign->target.subscripts.empty()) return false;
    const std::string& name = assign->target.buffer;
    if (!own.contains(name) || changing.contains(name) || !set.insert(name).second ||
        intersects(buffers_read(assign->value), changing)) {
      return false;
    }
  }
  return true;
}

bool has_steady_ranges(const RegisterTile& tile) {
  std::vector<Range> ranges = tile.between;
  ranges.push_back(tile.lanes->range);
  for (const Loop& loop : tile.sum.loops) {
    ranges.push_back(loop.range);
  }
  const auto is_steady = [&](const Range& range) {
    return buffers_read(range).empty() && !depends_on(range, tile.rows->range.name);
  };
  const auto moves_groups = [&](const Loop& loop) {
    return depends_on(tile.sum.groups(), loop.range.name);
  };
  return buffers_read(tile.rows->range).empty() && std::ranges::all_of(ranges, is_steady) &&
         tile.sum.groups().step == 1 && std::ranges::none_of(tile.sum.loops, moves_groups);
}

class TileNestFinder {
 public:
  explicit TileNestFinder(const Program& program)
      : names_(names_of(program)), buffers_(buffers_of(program)) {}

  Block in_block(Block block, const Facts& facts) {
    for (Stmt& stmt : block) {
      const auto* loop = stmt.as<Loop>();
      if (!loop) {
        stmt = map_blocks(stmt, [&](const Block& side) { return in_block(side, facts); });
      } else if (loop->marks.interleave > 1) {
        std::optional<RegisterTile> tile = as_register_tile(*loop);
        if (tile && suits(*tile)) stmt = taken_apart(*tile, facts);
      } else if (loop->marks.vector == 1) {
        const Facts inside = facts.inside(loop->range);
        stmt = map_blocks(stmt, [&](const Block& body) { return in_block(body, inside); });
      }
    }
    return block;
  }

 private:
  /// It may swap the operands.
  bool suits(RegisterTile& tile) const {
    const int side = tile.sum.unit->tile_side * kTilesOnASide;
    if (tile.rows->marks.interleave > side || tile.lanes->marks.vector > side ||
        !can_repeat_scalars(tile) || !has_steady_ranges(tile)) {
      return false;
    }
    const Access& target = tile.sum.statement.target;
    const auto moves_target = [&](const Loop& loop) { return depends_on(target, loop.range.name); };
    Names changing = buffers_written(tile.rows->body);
    changing.merge(buffers_declared(tile.rows->body));
    return std::ranges::none_of(tile.sum.loops, moves_target) && !target.checked &&
           std::ranges::none_of(target.subscripts, reads_data) &&
           !intersects(buffers_read(tile.sum.statement.value), changing) && has_layouts(tile);
  }

  bool has_layouts(const RegisterTile& tile) const {
    const std::string& row = tile.rows->range.name;
    const std::string& lane = tile.lanes->range.name;
    const std::string& group = tile.sum.groups().name;
    const auto operands = tile.sum.operands(row);
    // `along` takes a whole group further, and `across` any steady distance.
    const auto is_tile = [&](const Expr& element, const std::string& along,
                             const std::string& across, const std::string& absent) {
      if (!element.as<Load>()) return false;
      const Access& access = element.as<Load>()->access;
      const Index offset = flat_offset(access.subscripts, buffers_.at(access.buffer).shape);
      return !access.checked && !reads_data(offset) && !depends_on(access, absent) &&
             stride_of(offset, tile.sum.loops.back().range.name) == 1 &&
             stride_of(offset, along) == tile.sum.unit->terms && stride_of(offset, across);
    };
    return is_tile(operands.first, group, row, lane) && is_tile(operands.second, lane, group, row);
  }

  /// A loop over the first indices of groups, and how long one is.
  struct Groups {
    Range firsts;
    Index length;

    Index first() const { return Index::variable(firsts.name); }
  };

  Groups groups_of(const Range& range, int size, const Facts& facts) {
    const Range firsts{claim_name(range.name + ".tile", names_), range.start, range.stop, size};
    const Tails tails = tails_of(range, size, facts);
    if (!tails.has_tail) return {firsts, size};
    if (!tails.has_whole_groups) return {firsts, range.extent()};
    return {firsts, min(size, range.stop - Index::variable(firsts.name))};
  }

  Stmt taken_apart(const RegisterTile& tile, const Facts& facts) {
    const Range& row = tile.rows->range;
    const Range& lane = tile.lanes->range;
    const Groups rows = groups_of(row, tile.rows->marks.interleave, facts);
    const Groups columns = groups_of(lane, tile.lanes->marks.vector, facts.inside(tile.between));
    const Range these_rows{row.name, rows.first(), rows.first() + rows.length};
    const Range these_lanes{lane.name, columns.first(), columns.first() + columns.length};

    const MatrixUnit& unit = *tile.sum.unit;
    const Index side = unit.tile_side * kTilesOnASide;
    const Buffer sums{
        claim_name(tile.sum.statement.target.buffer + ".tile", names_), unit.sum, {side, side}};
    const Access element{
        sums.name,
        {Index::variable(row.name) - rows.first(), Index::variable(lane.name) - columns.first()}};
    const Stmt on_unit = plain_loop(these_lanes, sum_into(element, tile.sum));

    Assign joining = tile.sum.statement;
    joining.value = load(element, unit.sum);
    Loop finishing{these_lanes, tile.lanes->marks, tile.lanes->body};
    finishing.body[tile.position] = Stmt::make(joining);
    Block each_row = tile.scalars;
    each_row.push_back(Stmt::make(finishing));

    Stmt nest = plain_loop(
        columns.firsts, {Stmt::make(Declare{sums}),
                         Stmt::make(Loop{these_rows, {.unit = std::string(unit.name)}, {on_unit}}),
                         plain_loop(these_rows, each_row)});
    for (const Range& range : tile.between | std::views::reverse) {
      nest = plain_loop(range, {nest});
    }
    return Stmt::make(Loop{rows.firsts, {.parallel = tile.rows->marks.parallel}, {nest}});
  }

  static Stmt plain_loop(const Range& range, const Block& body) {
    return Stmt::make(Loop{range, {}, body});
  }

  static Block sum_into(const Access& element, const TileSum& sum) {
    Assign adding = sum.statement;
    adding.target = element;
    Stmt nest = Stmt::make(adding);
    for (const Loop& loop : sum.loops | std::views::reverse) {
      Block body = loop.body;
      body.push_back(nest);
      nest = Stmt::make(Loop{loop.range, {.unit = loop.marks.unit}, body});
    }
    const Assign clearing{.name = adding.name + ".clear",
                          .target = element,
                          .value = integer_constant(0, sum.unit->sum)};
    return {Stmt::make(clearing), nest};
  }

  Names names_;
  Buffers buffers_;
};

}  // namespace

Program with_tile_nests(Program program) {
  const bool has_tile_unit = any_stmt(program.body, [](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    return loop && !loop->marks.unit.empty() && unit_named(loop->marks.unit)->tile_side > 0;
  });
  if (has_tile_unit) program.body = TileNestFinder(program).in_block(program.body, Facts(program));
  return program;
}

}  // namespace dojo::lowering
