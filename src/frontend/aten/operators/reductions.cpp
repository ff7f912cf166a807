// Operators that join the elements along some axes, all at once or one after another.
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

/// With none named, it is all of them.
Axes reduced_axes(Call& call, const Buffer& x) {
  call.ignore({"keepdim"});
  Axes axes;
  for (const std::int64_t axis : call.has("dim") ? call.integers("dim") : Numbers{}) {
    axes.insert(axis_at(axis, x.shape.size()));
  }
  return axes.empty() ? axes_from(0, x.shape.size()) : axes;
}

/// A `dtype` converts the elements, and not only their total.
Buffer operand_as_result(Call& call) {
  const Buffer x = call.at_least_vector("self");
  return x.type == call.type() ? x : call.graph.rounded(converted(call.graph, x, call.type()));
}

void import_plain(Call& call, Reduction reduction) {
  const Buffer x = operand_as_result(call);
  call.give(reduced(call.graph, reduction, x, reduced_axes(call, x)));
}

void import_mean(Call& call) {
  const Buffer x = operand_as_result(call);
  call.give(mean_of(call.graph, x, reduced_axes(call, x)));
}

/// Whether any element is `sought`; for `all`, whether none is.
void import_search(Call& call, bool sought) {
  const Buffer x = converted(call.graph, call.at_least_vector("self"), Type::Bool);
  const Axes axes = reduced_axes(call, x);
  if (call.has("dim") && call.integers("dim").empty()) return call.give(x);
  const Buffer extreme = reduced(call.graph, sought ? Reduction::Max : Reduction::Min,
                                 converted(call.graph, x, Type::I32), axes);
  call.give(elementwise(call.graph, Type::Bool, {extreme},
                        [](const Exprs& each) { return less(0, each[0]); }));
}

Buffer position_of_extreme(Call& call, Reduction reduction) {
  Buffer x = call.at_least_vector("self");
  if (!call.has("dim")) x = call.graph.reshape(x, {product_of(x.shape)});
  const Axes axes = reduced_axes(call, x);
  return call.graph.define(Type::I64, reduced_shape(x.shape, axes), [&](const Indices& at) {
    return reduce_over(call.graph, reduction, x.shape, axes, at,
                       [&](const Indices& each) { return read(x, each); });
  });
}

/// With `other` these are element by element, and with `dim` they give positions too.
void import_extreme(Call& call, Reduction reduction) {
  if (call.has("other")) {
    return call.give([&](const Indices& at) {
      return binary(combiner(reduction), as_number(call.element("self", call.type(), at)),
                    as_number(call.element("other", call.type(), at)));
    });
  }
  import_plain(call, reduction);
  if (!call.wants(1)) return;
  const bool is_max = reduction == Reduction::Max;
  call.give(position_of_extreme(call, is_max ? Reduction::ArgMax : Reduction::ArgMin), 1);
}

void import_variance(Call& call) {
  Graph& graph = call.graph;
  const Buffer x = call.at_least_vector("self");
  const Axes axes = reduced_axes(call, x);
  const Moments moments = moments_of(graph, x, axes);
  const Type real = moments.variance.type;
  Index elements = 1;
  for (const std::size_t axis : axes) {
    elements = elements * x.shape[axis];
  }
  const Expr count = counted(elements, real);
  const Expr correction =
      call.has("correction") ? call.element("correction", real) : number(1, real);
  call.give(elementwise(graph, real, {moments.variance}, [&](const Exprs& each) {
    return is_constant(correction, 0) ? each[0] : each[0] * count / maximum(count - correction, 0);
  }));
  call.give(moments.mean, 1);
}

void import_cumulative(Call& call, double start,
                       const std::function<Expr(const Expr&, const Expr&)>& join) {
  Buffer x = operand_as_result(call);
  // PyTorch keeps the running total of floats in f64.
  x = converted(call.graph, x, is_float(x.type) ? Type::F64 : arithmetic_type(x.type));
  call.give(scanned(call.graph, x,
                    {.axis = call.axis("dim", x.shape.size()), .start = start, .join = join}));
}

}  // namespace

void add_reductions(Operators& operators) {
  const std::map<const char*, Reduction> plain{{"sum", Reduction::Sum},
                                               {"prod", Reduction::Product},
                                               {"amax", Reduction::Max},
                                               {"amin", Reduction::Min}};
  for (const auto& [name, reduction] : plain) {
    operators[name] = [reduction = reduction](Call& call) { import_plain(call, reduction); };
  }
  operators["mean"] = import_mean;
  operators["var"] = operators["var_mean"] = import_variance;
  operators["any"] = [](Call& call) { import_search(call, true); };
  operators["all"] = [](Call& call) { import_search(call, false); };
  operators["max"] = [](Call& call) { import_extreme(call, Reduction::Max); };
  operators["min"] = [](Call& call) { import_extreme(call, Reduction::Min); };
  operators["argmax"] = [](Call& call) { call.give(position_of_extreme(call, Reduction::ArgMax)); };
  operators["argmin"] = [](Call& call) { call.give(position_of_extreme(call, Reduction::ArgMin)); };
  operators["cumsum"] = [](Call& call) {
    import_cumulative(call, 0, [](const Expr& a, const Expr& b) { return a + b; });
  };
  operators["cumprod"] = [](Call& call) {
    import_cumulative(call, 1, [](const Expr& a, const Expr& b) { return a * b; });
  };
  operators["logcumsumexp"] = [](Call& call) { import_cumulative(call, -kInfinity, log_add_exp); };
}

}  // namespace dojo::aten
