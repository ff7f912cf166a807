#include "core/graph/tensors.h"

#include <algorithm>

namespace dojo::graph {

Buffer elementwise(Graph& graph, Type type, const std::vector<Buffer>& operands,
                   const std::function<Expr(const Exprs&)>& rule) {
  return graph.define(type, operands.front().shape, [&](const Indices& at) {
    Exprs elements;
    for (const Buffer& operand : operands) {
      elements.push_back(read_broadcast(operand, at));
    }
    return rule(elements);
  });
}

std::size_t axis_at(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) fail("there is no axis {} among {} dimensions", axis, rank);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Axes axes_from(std::size_t first, std::size_t rank) {
  Axes axes;
  for (std::size_t axis = first; axis < rank; ++axis) {
    axes.insert(axis);
  }
  return axes;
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

Stmt set_all(const std::vector<Range>& ranges, const Access& target, const Expr& value,
             std::optional<Reduction> accumulate) {
  return Stmt::make(Assign{"", ranges, target, accumulate, value});
}

Expr read_broadcast(const Buffer& tensor, const Indices& subscripts) {
  Indices own;
  for (std::size_t dimension = 0; dimension < tensor.shape.size(); ++dimension) {
    const Index& subscript = subscripts.at(subscripts.size() - tensor.shape.size() + dimension);
    own.push_back(tensor.shape[dimension] == 1 ? Index(0) : subscript);
  }
  return read(tensor, own);
}

Buffer end_to_end(Graph& graph, const std::vector<Buffer>& parts, std::size_t axis) {
  constexpr std::size_t kMostParts = 128;
  const Buffer& first = parts.at(0);
  Indices ends;
  for (const Buffer& part : parts) {
    ends.push_back((ends.empty() ? 0 : ends.back()) + part.shape[axis]);
  }
  if (parts.size() > kMostParts) {
    const auto middle = parts.begin() + (std::ssize(parts) / 2);
    const Buffer early = end_to_end(graph, {parts.begin(), middle}, axis);
    return end_to_end(graph, {early, end_to_end(graph, {middle, parts.end()}, axis)}, axis);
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

SoftmaxParts softmax_parts(Graph& graph, const Buffer& scores, const Axes& axes) {
  const Buffer top = reduced(graph, Reduction::Max, scores, axes);
  const Buffer weights = elementwise(graph, top.type, {scores, top},
                                     [](const Exprs& x) { return exp_of(x[0] - x[1]); });
  return {top, weights, reduced(graph, Reduction::Sum, weights, axes)};
}

Buffer softmax_of(Graph& graph, const Buffer& scores, const Axes& axes) {
  const SoftmaxParts parts = softmax_parts(graph, scores, axes);
  return elementwise(graph, scores.type, {parts.weights, parts.total},
                     [](const Exprs& x) { return x[0] / x[1]; });
}

Buffer masked_softmax_of(Graph& graph, const Buffer& scores, const Axes& axes) {
  const Buffer is_empty = elementwise(graph, Type::Bool, {softmax_parts(graph, scores, axes).top},
                                      [](const Exprs& top) { return equal(top[0], -kInfinity); });
  return elementwise(graph, scores.type, {softmax_of(graph, scores, axes), is_empty},
                     [](const Exprs& x) { return choose(x[1], 0, x[0]); });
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
  return elementwise(graph, scores.type, {scores, parts.top, ones, rest}, [](const Exprs& x) {
    return x[0] - x[1] - unary(Op::Log1p, x[2] - 1 + x[3]);
  });
}

Buffer mean_square_of(Graph& graph, const Buffer& x, const Axes& axes) {
  const auto square = [](const Exprs& each) { return each[0] * each[0]; };
  return mean_of(graph, elementwise(graph, compute_type(x.type), {x}, square), axes);
}

Moments moments_of(Graph& graph, const Buffer& x, const Axes& axes) {
  const Buffer mean = mean_of(graph, x, axes);
  const Buffer centred =
      elementwise(graph, mean.type, {x, mean}, [](const Exprs& each) { return each[0] - each[1]; });
  return {mean, mean_square_of(graph, centred, axes)};
}

Buffer standardised(Graph& graph, const Buffer& x, const Buffer& mean, const Buffer& factor) {
  return elementwise(graph, mean.type, {x, mean, factor},
                     [](const Exprs& each) { return (each[0] - each[1]) * each[2]; });
}

Indices across(const std::vector<Range>& others, std::size_t axis, const Index& position) {
  const Indices at = indices_of(others);
  return joined(joined(part_of(at, 0, axis), {position}), part_of(at, axis));
}

Buffer scanned(Graph& graph, const Buffer& x, const Scan& scan) {
  const Index length = x.shape[scan.axis];
  return graph.add_procedure(x.type, x.shape, [&](const Buffer& self) {
    const Type wide = compute_type(x.type);
    const Buffer running{graph.new_name(), wide, without(x.shape, scan.axis)};
    const Range steps = graph.new_ranges({length}).front();
    const std::vector<Range> others = graph.new_ranges(running.shape);
    const Indices at = across(others, scan.axis,
                              scan.is_reversed ? length - 1 - index_of(steps) : index_of(steps));
    const Access place = element(running, indices_of(others));
    const Expr total = read(running, place.subscripts);
    Block step{set_all(others, place, scan.join(total, read(x, at))),
               set_all(others, element(self, at), total)};
    if (scan.is_exclusive) std::swap(step[0], step[1]);
    return Procedure{{declare(running, {}), set_all(others, place, number(scan.start, wide)),
                      Stmt::make(Loop{steps, {}, step})}};
  });
}

Buffer scattered(Graph& graph, const Buffer& x, const Buffer& updates,
                 std::optional<Reduction> reduction,
                 const std::function<Indices(const Indices&)>& place) {
  if (x.type != updates.type || (reduction && x.type == Type::Bool)) {
    fail("it cannot scatter {} into {} in this way", type_name(updates.type), type_name(x.type));
  }
  return graph.add_procedure(x.type, x.shape, [&](const Buffer& self) {
    const std::vector<Range> ranges = graph.new_ranges(updates.shape);
    const Indices at = indices_of(ranges);
    const Stmt update = set_all(ranges, element(self, place(at)), read(updates, at), reduction);
    const auto* start = graph.node(x.name).as<Formula>();
    if (!start || !start->value.as<Constant>()) return Procedure{{update}, x.name};
    // As a tensor of its own, it would be kept among the weights.
    const std::vector<Range> all = graph.new_ranges(x.shape);
    return Procedure{{set_all(all, element(self, indices_of(all)), start->value), update}};
  });
}

}  // namespace dojo::graph
