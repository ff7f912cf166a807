#include "frontend/onnx/tensors.h"

#include <algorithm>

#include "core/ir/print.h"
#include "frontend/onnx/sizes.h"

namespace dojo::onnx {

std::size_t axis_at(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) fail("there is no axis {} among {} dimensions", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Axes axes_at(const Numbers& axes, std::size_t rank) {
  Axes found;
  for (const std::int64_t axis : axes) {
    if (!found.insert(axis_at(axis, rank)).second) fail("the axis {} is named twice", axis);
  }
  return found;
}

Axes axes_from(std::size_t first, std::size_t rank) {
  Axes axes;
  for (std::size_t axis = first; axis < rank; ++axis) {
    axes.insert(axis);
  }
  return axes;
}

std::int64_t positive(std::int64_t value, const char* what) {
  constexpr std::int64_t kMost = 1'000'000;
  if (value < 1 || value > kMost)
    fail("its {} is {}, but must be from 1 to {}", what, value, kMost);
  return value;
}

Indices part_of(const Indices& all, std::size_t first, std::size_t end) {
  Indices part;
  const std::size_t stop = end == SIZE_MAX ? all.size() : end;
  for (std::size_t position = first; position < stop; ++position) {
    part.push_back(all.at(position));
  }
  return part;
}

Indices joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Indices replaced(Indices indices, std::size_t position, const Index& index) {
  indices.at(position) = index;
  return indices;
}

Indices without(Indices indices, std::size_t position) {
  indices.erase(indices.begin() + (&indices.at(position) - indices.data()));
  return indices;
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

Buffer converted(Graph& graph, const Buffer& tensor, Type type) {
  if (tensor.type == type) return tensor;
  const Type kept = is_float(type) ? compute_type(type) : type;
  return graph.define(type, tensor.shape,
                      [&](const Indices& at) { return cast(kept, read(tensor, at)); });
}

Index wrapped(const Expr& position, const Index& extent) {
  if (!is_integer(position.type()))
    fail("its indices are {}, not integers", type_name(position.type()));
  const Expr wide = cast(Type::I64, position);
  return to_index(choose(at_most(0, wide), wide, wide + index_value(extent)));
}

Expr reduce_over(Graph& graph, Reduction reduction, const Indices& shape, const Axes& axes,
                 const Indices& subscripts, const ElementRule& term) {
  std::vector<Range> ranges;
  Indices at = subscripts;
  for (const std::size_t axis : axes) {
    ranges.push_back(graph.new_ranges({shape.at(axis)}).front());
    at.at(axis) = index_of(ranges.back());
  }
  return reduce(reduction, ranges, as_number(term(at)));
}

Indices reduced_shape(Indices shape, const Axes& axes) {
  for (const std::size_t axis : axes) {
    shape.at(axis) = 1;
  }
  return shape;
}

Buffer reduced(Graph& graph, Reduction reduction, const Buffer& tensor, const Axes& axes) {
  return graph.define(compute_type(tensor.type), reduced_shape(tensor.shape, axes),
                      [&](const Indices& at) {
                        return reduce_over(graph, reduction, tensor.shape, axes, at,
                                           [&](const Indices& each) { return read(tensor, each); });
                      });
}

Buffer mean_of(Graph& graph, const Buffer& tensor, const Axes& axes) {
  const Type real = is_float(tensor.type) ? compute_type(tensor.type) : Type::F64;
  Index count = 1;
  for (const std::size_t axis : axes) {
    count = count * tensor.shape.at(axis);
  }
  return graph.define(real, reduced_shape(tensor.shape, axes), [&](const Indices& at) {
    const auto term = [&](const Indices& each) { return cast(real, read(tensor, each)); };
    return reduce_over(graph, Reduction::Sum, tensor.shape, axes, at, term) / counted(count, real);
  });
}

Buffer squeezed(Graph& graph, const Buffer& tensor, const Axes& axes) {
  Indices shape;
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (!axes.contains(axis)) shape.push_back(tensor.shape[axis]);
  }
  return graph.reshape(tensor, shape);
}

Buffer transposed(Graph& graph, const Buffer& tensor, const std::vector<std::size_t>& order) {
  Indices shape;
  for (const std::size_t axis : order) {
    shape.push_back(tensor.shape.at(axis));
  }
  return graph.define(tensor.type, shape, [&](const Indices& at) {
    Indices source(at.size());
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      source.at(order[axis]) = at[axis];
    }
    return read(tensor, source);
  });
}

Buffer concatenated(Graph& graph, const std::vector<Buffer>& parts, std::size_t axis) {
  constexpr std::size_t kMostParts = 128;
  const Buffer& first = parts.at(0);
  Indices ends;
  for (const Buffer& part : parts) {
    require_shape(graph, part, replaced(first.shape, axis, part.shape.at(axis)));
    if (part.type != first.type)
      fail("it joins {} and {}", type_name(first.type), type_name(part.type));
    ends.push_back((ends.empty() ? 0 : ends.back()) + part.shape[axis]);
  }
  if (parts.size() > kMostParts) {
    const auto middle = parts.begin() + (std::ssize(parts) / 2);
    const Buffer early = concatenated(graph, {parts.begin(), middle}, axis);
    return concatenated(graph, {early, concatenated(graph, {middle, parts.end()}, axis)}, axis);
  }
  return graph.define(first.type, replaced(first.shape, axis, ends.back()), [&](const Indices& at) {
    std::optional<Expr> value;
    for (std::size_t number = parts.size(); number-- > 0;) {
      const Index start = ends[number] - parts[number].shape[axis];
      const Expr own = read(parts[number], replaced(at, axis, at[axis] - start));
      if (value && start == ends[number]) continue;
      value = value ? choose(below(at[axis], ends[number]), own, *value) : own;
    }
    return *value;
  });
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

SoftmaxParts softmax_parts(Graph& graph, const Buffer& scores, const Axes& axes) {
  const Buffer top = reduced(graph, Reduction::Max, scores, axes);
  const Buffer weights = map_elements(graph, top.type, {scores, top},
                                      [](const Exprs& x) { return exp_of(x[0] - x[1]); });
  return {top, weights, reduced(graph, Reduction::Sum, weights, axes)};
}

Buffer softmax_of(Graph& graph, const Buffer& scores, const Axes& axes) {
  const SoftmaxParts parts = softmax_parts(graph, scores, axes);
  return map_elements(graph, scores.type, {parts.weights, parts.total},
                      [](const Exprs& x) { return x[0] / x[1]; });
}

Buffer log_softmax_of(Graph& graph, const Buffer& scores, const Axes& axes) {
  const SoftmaxParts parts = softmax_parts(graph, scores, axes);
  // The total is taken less 1, so that weights below the rounding of 1 still count.
  const auto sum_of_weights = [&](const std::function<Expr(const Expr&)>& term) {
    return graph.define(parts.top.type, parts.top.shape, [&](const Indices& at) {
      return reduce_over(graph, Reduction::Sum, scores.shape, axes, at,
                         [&](const Indices& each) { return term(read(parts.weights, each)); });
    });
  };
  const Buffer ones = sum_of_weights([](const Expr& e) { return choose(equal(e, 1), e, 0); });
  const Buffer rest = sum_of_weights([](const Expr& e) { return choose(equal(e, 1), 0, e); });
  return map_elements(graph, scores.type, {scores, parts.top, ones, rest}, [](const Exprs& x) {
    return x[0] - x[1] - unary(Op::Log1p, x[2] - 1 + x[3]);
  });
}

Stmt set_all(const std::vector<Range>& ranges, const Access& target, const Expr& value,
             std::optional<Reduction> accumulate) {
  return Stmt::make(Assign{"", ranges, target, accumulate, value});
}

}  // namespace dojo::onnx
