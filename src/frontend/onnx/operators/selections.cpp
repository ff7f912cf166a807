// Operators that keep as many elements as the data say.
#include "core/graph/data_sizes.h"
#include "frontend/onnx/library.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

Buffer flattened(Graph& graph, const Buffer& x) { return graph.reshape(x, {product_of(x.shape)}); }

Buffer nonzero_positions(Graph& graph, const Buffer& x) {
  const Buffer mask = elementwise(graph, Type::Bool, {x}, [](const Exprs& each) {
    const Expr& value = each.front();
    return value.type() == Type::Bool ? value : binary(Op::NotEqual, value, 0);
  });
  return positions_of_true(graph, flattened(graph, mask));
}

void import_non_zero(Call& call) {
  const Buffer& x = call.input(0);
  const Buffer positions = nonzero_positions(call.graph, x);
  // As in ONNX Runtime, a scalar counts as a vector.
  const Indices shape = x.shape.empty() ? Indices{1} : x.shape;
  call.give(Type::I64, {std::ssize(shape), positions.shape.front()}, [&](const Indices& at) {
    Expr rest = read(positions, {at[1]});
    Expr chosen = index_value(0);
    for (std::int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) {
      const Expr extent = index_value(max(shape[axis], 1));
      chosen = choose(same(at[0], axis), binary(Op::Mod, rest, extent), chosen);
      rest = binary(Op::FloorDiv, rest, extent);
    }
    return choose(same(at[0], 0), rest, chosen);
  });
}

void import_compress(Call& call) {
  Graph& graph = call.graph;
  const Buffer x = call.has_attribute("axis") ? call.input(0) : flattened(graph, call.input(0));
  const std::size_t axis = axis_at(call.integer("axis", 0), x.shape.size());
  const Buffer& condition = call.input(1, 1);
  const Buffer within_x =
      graph.define(condition.type, {min(condition.shape.front(), x.shape[axis])},
                   [&](const Indices& at) { return read(condition, at); });
  const Buffer positions = nonzero_positions(graph, within_x);
  call.give(x.type, replaced(x.shape, axis, positions.shape.front()), [&](const Indices& at) {
    return read(x, replaced(at, axis, to_index(read(positions, {at[axis]}))));
  });
}

/// Equal elements keep their order.
Buffer sorting_order(Graph& graph, const Buffer& x) {
  const Type type = is_float(x.type) ? compute_type(x.type) : Type::I64;
  const Indices row{1, x.shape.front()};
  const Buffer keys = graph.reshape(converted(graph, x, type), row);
  return flattened(graph, call_library(graph, "argsort", keys, {type, row}, {Type::I64, row}));
}

Buffer taken(Graph& graph, const Buffer& x, const Buffer& positions) {
  return graph.define(x.type, positions.shape,
                      [&](const Indices& at) { return read(x, {to_index(read(positions, at))}); });
}

/// Undoes taken(), for positions that name each place once.
Buffer put_back(Graph& graph, const Buffer& x, const Buffer& positions) {
  return scattered(graph, x, x, {},
                   [&](const Indices& at) { return Indices{to_index(read(positions, at))}; });
}

void import_unique(Call& call) {
  Graph& graph = call.graph;
  if (call.has_attribute("axis")) axis_at(call.integer("axis"), call.input(0, 1).shape.size());
  const Buffer x = flattened(graph, call.input(0));
  const Buffer order = sorting_order(graph, x);
  const Buffer sorted = taken(graph, x, order);
  const Buffer is_new = graph.define(Type::I64, x.shape, [&](const Indices& at) {
    return either(same(at[0], 0),
                  binary(Op::NotEqual, read(sorted, at), read(sorted, {at[0] - 1})));
  });
  const Buffer starts = nonzero_positions(graph, is_new);
  Buffer firsts = taken(graph, order, starts);
  Buffer counts = graph.define(Type::I64, starts.shape, [&](const Indices& at) {
    const Expr has_next = below(at[0] + 1, starts.shape[0]);
    return choose(has_next, read(starts, {at[0] + 1}), index_value(x.shape[0])) - read(starts, at);
  });
  const Scan count_from_zero{.start = -1,
                             .join = [](const Expr& a, const Expr& b) { return a + b; }};
  Buffer groups = put_back(graph, scanned(graph, is_new, count_from_zero), order);
  if (!call.flag("sorted", true)) {
    const Buffer by_place = sorting_order(graph, firsts);
    const Buffer ranks =
        graph.define(Type::I64, starts.shape, [](const Indices& at) { return index_value(at[0]); });
    groups = taken(graph, put_back(graph, ranks, by_place), groups);
    firsts = taken(graph, firsts, by_place);
    counts = taken(graph, counts, by_place);
  }
  for (const Buffer& output : {taken(graph, x, firsts), firsts, groups, counts}) {
    call.give(output);
  }
}

}  // namespace

void add_selections(Operators& operators) {
  operators["Unique"] = import_unique;
  operators["NonZero"] = import_non_zero;
  operators["Compress"] = import_compress;
}

}  // namespace dojo::onnx
