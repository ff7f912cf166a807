#include "core/sparse/storage.h"

#include "core/ir/traverse.h"

namespace dojo::sparse {
namespace {

Index entry(const Buffer& table, const Index& place) {
  return to_index(load({table.name, {place}}, table.type));
}

Index clamped(const Index& index, const Index& extent) { return max(min(index, extent - 1), 0); }

Index length_of_line(const Buffer& starts, const Index& line) {
  return entry(starts, line + 1) - entry(starts, line);
}

}  // namespace

Storage::Storage(const SparseArray& array, const Buffer& dense, Names& taken)
    : array_(array), dense_(dense), taken_(&taken) {
  const Index count =
      array.count ? Index(*array.count) : Index::variable(claim_name(dense.name + "_count", taken));
  values_ = {dense.name, dense.type, {count, side(0), side(1)}};
  if (array.is_turned) std::swap(values_.shape[1], values_.shape[2]);
  columns_ = {claim_name(dense.name + "_columns", taken), Type::I32, {count}};
  starts_ = {claim_name(dense.name + "_starts", taken), Type::I32, {blocks(0) + 1}};
}

std::int64_t Storage::side(std::size_t dimension) const {
  return dimension == 0 ? array_.block.rows : array_.block.columns;
}

Index Storage::blocks(std::size_t dimension) const {
  return ceil_div(dense_.shape[dimension], side(dimension));
}

bool Storage::may_overhang(std::size_t dimension) const {
  return floor_mod(dense_.shape[dimension], Index(side(dimension))) != 0;
}

Index Storage::extent_in(std::size_t dimension, const Index& block) const {
  if (!may_overhang(dimension)) return side(dimension);
  return min(side(dimension), dense_.shape[dimension] - (block * side(dimension)));
}

Index Storage::subscript(std::size_t dimension, const Index& block, const Index& offset) const {
  const Index place = (block * side(dimension)) + offset;
  return may_overhang(dimension) ? min(place, dense_.shape[dimension] - 1) : place;
}

Access Storage::element(const Index& slot, const Index& row, const Index& column) const {
  Access access{.buffer = values_.name, .subscripts = {slot, row, column}};
  if (array_.is_turned) std::swap(access.subscripts[1], access.subscripts[2]);
  return access;
}

Walk Storage::along_row(const Index& block_row, const std::string& index) const {
  const Index length = min(length_of_line(starts_, block_row), min(blocks(1), count()));
  const Index slot = clamped(entry(starts_, block_row) + Index::variable(index), count());
  return {{index, 0, length}, slot, clamped(entry(columns_, slot), blocks(1))};
}

Walk Storage::along_column(const Index& block_column, const std::string& index) {
  if (!by_column_) {
    by_column_ = {table("column_starts", blocks(1) + 1), table("column_slots", count()),
                  table("column_rows", count())};
  }
  const auto& [starts, slots, rows] = *by_column_;
  const Index length = min(length_of_line(starts, block_column), min(blocks(0), count()));
  const Index place = clamped(entry(starts, block_column) + Index::variable(index), count());
  return {{index, 0, length},
          clamped(entry(slots, place), count()),
          clamped(entry(rows, place), blocks(0))};
}

Index Storage::block_of(std::size_t dimension, const Index& slot) {
  if (dimension == 1) return clamped(entry(columns_, slot), blocks(1));
  if (!rows_) rows_ = table("rows", count());
  return clamped(entry(*rows_, slot), blocks(0));
}

Block Storage::preamble() {
  Block block;
  if (!array_.count) add_tests(block);
  if (rows_) add_rows_of_slots(block);
  if (by_column_) add_order_by_column(block);
  return block;
}

Buffer Storage::table(const std::string& suffix, const Index& length) {
  return {claim_name(dense_.name + "." + suffix, *taken_), Type::I32, {length}};
}

Range Storage::fresh_range(const std::string& suffix, const Index& extent) {
  return {claim_name(dense_.name + "." + suffix, *taken_), 0, extent};
}

Stmt Storage::statement(std::vector<Range> ranges, const Buffer& target, const Index& at,
                        const Index& value, bool adds) {
  const Assign assign{
      .name = claim_name(target.name, *taken_),
      .ranges = std::move(ranges),
      .target = Access{.buffer = target.name, .subscripts = {at}, .location = array_.location},
      .accumulate = adds ? std::optional(Reduction::Sum) : std::nullopt,
      .value = cast(Type::I32, index_value(value))};
  return Stmt::make(assign, array_.location);
}

void Storage::declare_zeroed(const Buffer& buffer, Block& out) {
  const Range all = fresh_range("at", buffer.shape.front());
  out.push_back(Stmt::make(Declare{buffer}, array_.location));
  out.push_back(statement({all}, buffer, Index::variable(all.name), 0));
}

/// A store that nothing reads, for the sake of the test of its subscript.
void Storage::add_test(const std::string& suffix, const Range& range, const Index& value,
                       const Index& limit, Block& out) {
  const Buffer valid = table(suffix, limit);
  out.push_back(Stmt::make(Declare{valid}, array_.location));
  out.push_back(statement({range}, valid, value, 1));
}

void Storage::add_tests(Block& out) {
  const Range slots = fresh_range("slot", count());
  add_test("valid_columns", slots, entry(columns_, Index::variable(slots.name)), blocks(1), out);
  const Range ends = fresh_range("end", blocks(0) + 1);
  add_test("valid_starts", ends, entry(starts_, Index::variable(ends.name)), count() + 1, out);
  const Range rows = fresh_range("row", blocks(0));
  add_test("valid_row_lengths", rows, length_of_line(starts_, Index::variable(rows.name)),
           blocks(1) + 1, out);
  add_test_of_repeats(out);
}

/// Each block column notes the last row in which it was met, which must be an earlier one.
void Storage::add_test_of_repeats(Block& out) {
  const Buffer rows_met = table("rows_met", blocks(1));
  const Buffer valid = table("no_block_stored_twice", blocks(0));
  declare_zeroed(rows_met, out);
  out.push_back(Stmt::make(Declare{valid}, array_.location));
  const Range rows = fresh_range("row", blocks(0));
  const Index row = Index::variable(rows.name);
  const Walk walk = along_row(row, fresh_range("block", 0).name);
  const Block body{statement({}, valid, row - entry(rows_met, walk.crossing), 1),
                   statement({}, rows_met, walk.crossing, row + 1)};
  const Stmt along = Stmt::make(Loop{walk.range, {}, body}, array_.location);
  out.push_back(Stmt::make(Loop{rows, {}, {along}}, array_.location));
}

void Storage::add_rows_of_slots(Block& out) {
  declare_zeroed(*rows_, out);
  const Range rows = fresh_range("row", blocks(0));
  const Index row = Index::variable(rows.name);
  const Walk walk = along_row(row, fresh_range("block", 0).name);
  out.push_back(statement({rows, walk.range}, *rows_, walk.slot, row));
}

/// A counting sort.
void Storage::add_order_by_column(Block& out) {
  const ByColumn& sorted = *by_column_;
  const Buffer filled = table("column_filled", blocks(1));
  for (const Buffer& buffer : {sorted.starts, sorted.slots, sorted.rows, filled}) {
    declare_zeroed(buffer, out);
  }
  const auto loop = [&](const Range& range, const Block& body) {
    return Stmt::make(Loop{range, {}, body}, array_.location);
  };
  const auto for_each_block = [&](const auto& body_for) {
    const Range rows = fresh_range("row", blocks(0));
    const Index row = Index::variable(rows.name);
    const Walk walk = along_row(row, fresh_range("block", 0).name);
    out.push_back(loop(rows, {loop(walk.range, body_for(row, walk))}));
  };
  for_each_block([&](const Index& /*row*/, const Walk& walk) -> Block {
    return {statement({}, sorted.starts, walk.crossing + 1, 1, /*adds=*/true)};
  });
  const Range columns = fresh_range("column", blocks(1));
  const Index column = Index::variable(columns.name);
  out.push_back(loop(columns, {statement({}, sorted.starts, column + 1,
                                         entry(sorted.starts, column), /*adds=*/true)}));
  for_each_block([&](const Index& row, const Walk& walk) -> Block {
    const Index place =
        clamped(entry(sorted.starts, walk.crossing) + entry(filled, walk.crossing), count());
    return {statement({}, sorted.slots, place, walk.slot), statement({}, sorted.rows, place, row),
            statement({}, filled, walk.crossing, 1, /*adds=*/true)};
  });
}

}  // namespace dojo::sparse
