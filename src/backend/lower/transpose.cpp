#include "backend/lower/transpose.h"

#include <algorithm>

#include "backend/lower/memory.h"
#include "backend/lower/values.h"
#include "core/analysis/uses.h"

namespace dojo::lowering {
namespace {

using code::Primitive;
using code::Value;

/// With fewer columns, a transposition costs more than strided accesses do.
std::size_t fewest_columns(const Scope& scope) {
  return static_cast<std::size_t>(std::max(2, scope.lanes() / 4));
}

/// The offset of an access that steps over whole rows from lane to lane.
std::optional<Index> column_offset(const Access& access, const Scope& scope) {
  const Storage& storage = scope.context().storage.at(access.buffer);
  if (access.checked || access.subscripts.empty() || storage.per_lane ||
      storage.type == Type::Bool) {
    return std::nullopt;
  }
  const Index offset = offset_of(access, scope);
  const auto stride = stride_of(offset, scope.group->index);
  if (!stride || reads_data(offset)) return std::nullopt;
  const auto step = stride->as_constant();
  return step && *step >= -1 && *step <= 4 ? std::nullopt : std::optional(offset);
}

/// Swaps ever smaller off-diagonal blocks, with two shuffles for each pair of rows.
std::vector<Value> transposed(std::vector<Value> rows, Frame& frame) {
  const int lanes = static_cast<int>(rows.size());
  const code::ValueType type = rows.front()->type;
  for (int block = lanes / 2; block > 0; block /= 2) {
    std::vector<int> upper;
    std::vector<int> lower;
    for (int lane = 0; lane < lanes; ++lane) {
      const bool is_right = (lane & block) != 0;
      upper.push_back(is_right ? lanes + lane - block : lane);
      lower.push_back(is_right ? lanes + lane : lane + block);
    }
    for (int row = 0; row < lanes; ++row) {
      if ((row & block) != 0) continue;
      const std::vector<Value> pair{rows[row], rows[row + block]};
      rows[row] = frame.bind(code::call(Primitive::Shuffle, type, pair, upper));
      rows[row + block] = frame.bind(code::call(Primitive::Shuffle, type, pair, lower));
    }
  }
  return rows;
}

/// How much of the row that belongs to a lane is touched: all of the columns, or nothing.
Index row_length(int lane, std::size_t columns, const Scope& scope) {
  const Index all = static_cast<std::int64_t>(columns);
  const auto& count = scope.group->counts[static_cast<std::size_t>(scope.register_number)];
  return count ? max(min(all, all * (*count - lane)), 0) : all;
}

Value row_mask(const Index& length, int lanes) {
  return length == lanes ? nullptr : code::first_lanes(length, lanes);
}

void load_columns(const std::vector<Expr>& columns, const Scope& scope) {
  const Place place = place_of(columns.front().as<Load>()->access, scope);
  const code::ValueType type{columns.front().type(), scope.lanes()};
  std::vector<Value> rows;
  for (int lane = 0; lane < type.lanes; ++lane) {
    const Index length = row_length(lane, columns.size(), scope);
    const Value row = code::call(
        Primitive::Load, type, {place.pointer(place.stride * lane), row_mask(length, type.lanes)});
    rows.push_back(length == 0 ? code::zero(type) : scope.frame->bind(row));
  }
  rows = transposed(rows, *scope.frame);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    scope.frame->remember({columns[column], scope.register_number, nullptr}, rows[column]);
  }
}

/// The values of the first copies, one for each lane at most, transposed.
std::vector<Value> rows_of_square(std::span<const Stmt> copies, const Scope& scope) {
  const auto side = static_cast<std::size_t>(scope.lanes());
  std::vector<Value> columns;
  for (const Stmt& copy : copies.first(std::min(side, copies.size()))) {
    columns.push_back(scope.frame->bind(spread(copy.as<Assign>()->value, scope)));
  }
  columns.resize(side, Value(columns.front()));
  return transposed(columns, *scope.frame);
}

}  // namespace

void preload_columns(std::span<const Stmt> copies, const Scope& scope) {
  std::map<std::pair<std::string, Index>, Expr> by_offset;
  for (const Use& use : uses_in({copies.begin(), copies.end()})) {
    const auto offset =
        use.writes || !use.guards.empty() ? std::nullopt : column_offset(use.access, scope);
    if (!offset) continue;
    const Type stored = scope.context().storage.at(use.access.buffer).type;
    by_offset.emplace(std::pair(use.access.buffer, *offset), load(use.access, stored));
  }
  while (!by_offset.empty()) {
    auto key = by_offset.begin()->first;
    std::vector<Expr> columns;
    while (std::ssize(columns) < scope.lanes() && by_offset.contains(key)) {
      columns.push_back(by_offset.extract(key).mapped());
      key.second = key.second + 1;
    }
    if (columns.size() >= fewest_columns(scope)) load_columns(columns, scope);
  }
}

std::size_t count_stored_columns(std::span<const Stmt> copies, const Scope& scope) {
  const Assign& first = *copies.front().as<Assign>();
  const auto start = column_offset(first.target, scope);
  if (!start || first.accumulate) return 0;
  const Context& context = scope.context();
  const int in_line = context.target.cache_line_bytes / byte_size(first.value.type());
  const int most =
      first.stream && context.streams ? std::max(in_line, scope.lanes()) : scope.lanes();
  std::size_t count = 1;
  while (count < copies.size() && std::cmp_less(count, most)) {
    const Access& next = copies[count].as<Assign>()->target;
    if (next.buffer != first.target.buffer ||
        column_offset(next, scope) != *start + static_cast<std::int64_t>(count)) {
      break;
    }
    ++count;
  }
  return count >= fewest_columns(scope) ? count : 0;
}

void store_columns(std::span<const Stmt> copies, const Scope& scope) {
  const Assign& first = *copies.front().as<Assign>();
  const int lanes = scope.lanes();
  const auto side = static_cast<std::size_t>(lanes);
  std::vector<std::vector<Value>> squares;
  for (std::size_t column = 0; column < copies.size(); column += side) {
    squares.push_back(rows_of_square(copies.subspan(column), scope));
  }
  // Row by row, since a streamed cache line that is left half written goes to memory twice.
  const Place place = place_of(first.target, scope);
  for (int lane = 0; lane < lanes; ++lane) {
    for (std::size_t column = 0; column < copies.size(); column += side) {
      const Index length = row_length(lane, std::min(side, copies.size() - column), scope);
      if (length == 0) continue;
      const Value mask = row_mask(length, lanes);
      const Value address =
          place.pointer((place.stride * lane) + static_cast<std::int64_t>(column));
      const bool streams = first.stream && !mask && scope.context().streams;
      scope.frame->add(code::effect(streams ? Primitive::Stream : Primitive::Store,
                                    {address, squares[column / side][lane], mask}));
    }
  }
  scope.frame->forget({first.target.buffer});
}

}  // namespace dojo::lowering
