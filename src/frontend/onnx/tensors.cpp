#include "frontend/onnx/tensors.h"

#include <algorithm>

#include "core/ir/print.h"
#include "frontend/onnx/sizes.h"

namespace dojo::onnx {

Axes axes_at(const Numbers& axes, std::size_t rank) {
  Axes found;
  for (const std::int64_t axis : axes) {
    if (!found.insert(axis_at(axis, rank)).second) fail("the axis {} is named twice", axis);
  }
  return found;
}

std::int64_t positive(std::int64_t value, const char* what) {
  constexpr std::int64_t kMost = 1'000'000;
  if (value < 1 || value > kMost)
    fail("its {} is {}, but must be from 1 to {}", what, value, kMost);
  return value;
}

Index exact_share(Graph& graph, const Index& whole, const Index& parts) {
  if (const auto share = divide_exactly(whole, parts)) return *share;
  if (parts == 0 || (whole.as_constant() && parts.as_constant())) {
    fail("{} cannot be divided into {} equal parts", to_text(whole), to_text(parts));
  }
  Index share = floor_div(whole, parts);
  graph.require(same(share * parts, whole));
  return share;
}

void require_shape(Graph& graph, const Buffer& tensor, const Indices& shape) {
  if (tensor.shape.size() != shape.size()) {
    fail("an input has the shape {}, where {} is needed", shape_text(tensor.shape),
         shape_text(shape));
  }
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    unify(graph, shape[dimension], tensor.shape[dimension]);
  }
}

Buffer map_elements(Graph& graph, Type type, const std::vector<Buffer>& operands,
                    const std::function<Expr(const Exprs&)>& rule) {
  Indices shape;
  for (const Buffer& operand : operands) {
    shape = broadcast_shapes(graph, shape, operand.shape);
  }
  std::vector<Buffer> whole;
  for (const Buffer& operand : operands) {
    whole.push_back(stretched(graph, operand, shape));
  }
  return graph.define(type, shape, [&](const Indices& at) {
    Exprs elements;
    for (const Buffer& operand : whole) {
      elements.push_back(read_broadcast(operand, at));
    }
    return rule(elements);
  });
}

Buffer plus_input(Call& call, const Buffer& x, std::size_t position) {
  if (!call.has(position)) return x;
  return map_elements(call.graph, x.type, {x, stretched(call.graph, call.input(position), x.shape)},
                      [](const Exprs& each) { return each[0] + each[1]; });
}

Buffer concatenated(Graph& graph, const std::vector<Buffer>& parts, std::size_t axis) {
  const Buffer& first = parts.at(0);
  for (const Buffer& part : parts) {
    require_shape(graph, part, replaced(first.shape, axis, part.shape.at(axis)));
    if (part.type != first.type)
      fail("it joins {} and {}", type_name(first.type), type_name(part.type));
  }
  return end_to_end(graph, parts, axis);
}

Buffer matrix_product(Graph& graph, const Buffer& a, const Buffer& b, Type type) {
  if (a.shape.empty() || b.shape.empty()) fail("it cannot multiply a scalar");
  if (a.shape.size() == 1) {
    const Buffer product = matrix_product(graph, graph.reshape(a, {1, a.shape[0]}), b, type);
    return squeezed(graph, product,
                    {product.shape.size() - std::min<std::size_t>(b.shape.size(), 2)});
  }
  if (b.shape.size() == 1) {
    const Buffer product = matrix_product(graph, a, graph.reshape(b, {b.shape[0], 1}), type);
    return squeezed(graph, product, {product.shape.size() - 1});
  }
  const std::size_t a_rows = a.shape.size() - 2;
  const std::size_t b_rows = b.shape.size() - 2;
  const Indices batch =
      broadcast_shapes(graph, part_of(a.shape, 0, a_rows), part_of(b.shape, 0, b_rows));
  const std::vector<Range> terms =
      graph.new_ranges({unify(graph, a.shape.back(), b.shape[b_rows])});
  const Buffer left = stretched(graph, a, joined(batch, part_of(a.shape, a_rows)));
  const Buffer right = stretched(graph, b, joined(batch, part_of(b.shape, b_rows)));
  return graph.define(type, joined(batch, {a.shape[a_rows], b.shape.back()}),
                      [&](const Indices& at) {
                        const Index term = index_of(terms.front());
                        return reduce(Reduction::Sum, terms,
                                      read_broadcast(left, replaced(at, batch.size() + 1, term)) *
                                          read_broadcast(right, replaced(at, batch.size(), term)));
                      });
}

}  // namespace dojo::onnx
