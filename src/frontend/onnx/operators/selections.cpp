// Operators that keep as many elements as the data say.
#include "core/graph/data_sizes.h"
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

}  // namespace

void add_selections(Operators& operators) {
  operators["NonZero"] = import_non_zero;
  operators["Compress"] = import_compress;
}

}  // namespace dojo::onnx
