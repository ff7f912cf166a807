#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

/// Gives a tensor that keeps the reduced axes, of any type.
using Reducer = std::function<Buffer(Graph&, const Buffer&, const Axes&)>;
using UnaryRule = std::function<Expr(const Expr&)>;

/// Integers go through f64 where a function of reals is needed.
Buffer map_real(Graph& graph, const Buffer& x, const UnaryRule& rule) {
  const Type real = is_float(x.type) ? compute_type(x.type) : Type::F64;
  return map_elements(graph, real, {x},
                      [&](const Exprs& each) { return rule(cast(real, each[0])); });
}

Buffer sum_of(Graph& graph, const Buffer& x, const Axes& axes, const UnaryRule& term) {
  return graph.define(compute_type(x.type), reduced_shape(x.shape, axes), [&](const Indices& at) {
    return reduce_over(graph, Reduction::Sum, x.shape, axes, at,
                       [&](const Indices& each) { return term(read(x, each)); });
  });
}

Buffer sum_of_squares(Graph& graph, const Buffer& x, const Axes& axes) {
  return sum_of(graph, x, axes, [](const Expr& each) { return each * each; });
}

/// Over nothing, a narrow type gives its own limit, not that of the type that it computes as.
Buffer extreme_of(Graph& graph, Reduction reduction, const Buffer& x, const Axes& axes) {
  if (is_float(x.type) || byte_size(x.type) >= 4) return reduced(graph, reduction, x, axes);
  return graph.define(x.type, reduced_shape(x.shape, axes), [&](const Indices& at) {
    const Expr extreme = reduce_over(graph, reduction, x.shape, axes, at,
                                     [&](const Indices& each) { return read(x, each); });
    return clamped(extreme, integer_constant(lowest_integer(x.type), Type::I32),
                   integer_constant(highest_integer(x.type), Type::I32));
  });
}

Buffer log_sum_exp(Graph& graph, const Buffer& tensor, const Axes& axes) {
  const Buffer x = map_real(graph, tensor, [](const Expr& each) { return each; });
  const Buffer shift =
      map_real(graph, reduced(graph, Reduction::Max, x, axes),
               [](const Expr& top) { return choose(less(abs_of(top), kInfinity), top, 0); });
  const Buffer powers =
      map_elements(graph, x.type, {x, shift}, [](const Exprs& e) { return exp_of(e[0] - e[1]); });
  return map_elements(graph, x.type, {reduced(graph, Reduction::Sum, powers, axes), shift},
                      [](const Exprs& e) { return log_of(e[0]) + e[1]; });
}

void give_reduced(Call& call, const Buffer& kept, const Axes& axes) {
  call.give(call.flag("keepdims", true) ? kept : squeezed(call.graph, kept, axes));
}

void import_reduction(Call& call, const Reducer& reducer) {
  const Buffer& x = call.input(0);
  Axes axes = axes_at(call.integers_from("axes", 1).value_or(Numbers{}), x.shape.size());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = axes_from(0, x.shape.size());
  give_reduced(call, converted(call.graph, reducer(call.graph, x, axes), x.type), axes);
}

void import_arg_extreme(Call& call, Reduction reduction) {
  const Buffer& x = call.input(0);
  const std::size_t axis = axis_at(call.integer("axis", 0), x.shape.size());
  const bool takes_last = call.flag("select_last_index");
  const Index last = x.shape[axis] - 1;
  const Buffer found =
      call.graph.define(Type::I64, reduced_shape(x.shape, {axis}), [&](const Indices& at) {
        const Expr position =
            reduce_over(call.graph, reduction, x.shape, {axis}, at, [&](const Indices& each) {
              return read(x, takes_last ? replaced(each, axis, last - each[axis]) : each);
            });
        return takes_last ? index_value(last) - position : position;
      });
  give_reduced(call, found, {axis});
}

}  // namespace

void add_reductions(Operators& operators) {
  const auto add = [&](const char* name, const Reducer& reducer) {
    operators[name] = [reducer](Call& call) { import_reduction(call, reducer); };
  };
  add("ReduceSum", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return reduced(graph, Reduction::Sum, x, axes);
  });
  add("ReduceProd", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return reduced(graph, Reduction::Product, x, axes);
  });
  add("ReduceMax", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return extreme_of(graph, Reduction::Max, x, axes);
  });
  add("ReduceMin", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return extreme_of(graph, Reduction::Min, x, axes);
  });
  add("ReduceL1", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return sum_of(graph, x, axes, abs_of);
  });
  add("ReduceL2", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return map_real(graph, sum_of_squares(graph, x, axes), sqrt_of);
  });
  add("ReduceLogSum", [](Graph& graph, const Buffer& x, const Axes& axes) {
    return map_real(graph, reduced(graph, Reduction::Sum, x, axes), log_of);
  });
  add("ReduceMean", mean_of);
  add("ReduceSumSquare", sum_of_squares);
  add("ReduceLogSumExp", log_sum_exp);
  operators["ArgMax"] = [](Call& call) { import_arg_extreme(call, Reduction::ArgMax); };
  operators["ArgMin"] = [](Call& call) { import_arg_extreme(call, Reduction::ArgMin); };
}

}  // namespace dojo::onnx
