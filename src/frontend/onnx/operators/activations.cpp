#include <cmath>
#include <numbers>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

// `max` and `min` share their slope at a tie, where PyTorch gives these two none.
Expr relu_of(Call& call, const Expr& x) {
  return call.graph.has_slopes ? choose(at_most(x, 0), 0, x) : maximum(x, 0);
}

Expr ramp_of(Call& call, const Expr& x) {
  return call.graph.has_slopes ? choose(at_most(1, x), 1, relu_of(call, x)) : clamped(x, 0, 1);
}

Expr gelu_of(Call& call, const Expr& x) {
  return call.choice("approximate", {"none", "tanh"}) == "none" ? exact_gelu(x) : tanh_gelu(x);
}

Expr swish_of(Call& call, const Expr& x) { return x / (1 + exp_of(x * -call.real("alpha", 1))); }

Expr selu_of(Call& call, const Expr& x) {
  const double alpha = call.real("alpha", 1.67326319217681884765625);
  return choose(less(0, x), x, unary(Op::Expm1, x) * alpha) *
         call.real("gamma", 1.05070102214813232421875);
}

Expr celu_of(Call& call, const Expr& x) {
  const double alpha = call.real("alpha", 1);
  return maximum(x, 0) + minimum(unary(Op::Expm1, x / alpha) * alpha, 0);
}

Expr shrink_of(Call& call, const Expr& x) {
  const Expr real = is_float(x.type()) ? x : cast(Type::F64, x);
  const double bias = call.real("bias", 0);
  const double limit = call.real("lambd", 0.5);
  return choose(less(real, -limit), real + bias, choose(less(limit, real), real - bias, 0));
}

/// Before opset 13 these ran over all the axes from `axis` on.
Axes softmax_axes(Call& call) {
  const std::size_t rank = call.input(0).shape.size();
  if (call.opset >= 13) return {axis_at(call.integer("axis", -1), rank)};
  return axes_from(axis_at(call.integer("axis", 1), rank), rank);
}

void import_hardmax(Call& call) {
  const Buffer& x = call.input(0);
  const Axes axes = softmax_axes(call);
  const std::size_t first = *axes.begin();
  const std::size_t end = *axes.rbegin() + 1;
  const Indices shape{product_of(part_of(x.shape, 0, first)),
                      product_of(part_of(x.shape, first, end)), product_of(part_of(x.shape, end))};
  const Buffer rows = call.graph.reshape(x, shape);
  const Buffer best =
      call.graph.define(Type::I64, reduced_shape(shape, {1}), [&](const Indices& at) {
        return reduce_over(call.graph, Reduction::ArgMax, shape, {1}, at,
                           [&](const Indices& each) { return read(rows, each); });
      });
  const Buffer marks = call.graph.define(x.type, shape, [&](const Indices& at) {
    return equal(read_broadcast(best, at), index_value(at[1]));
  });
  call.give(call.graph.reshape(marks, x.shape));
}

void import_dropout(Call& call) {
  call.ignore("ratio");
  call.ignore("seed");
  const bool trains = call.has(2) && call.integer_in(2) != 0;
  if (trains && (!call.has(1) || call.reals_in(1).at(0) != 0)) fail("training is not supported");
  const Buffer& x = call.input(0);
  call.give(x);
  call.give(call.opset >= 10 ? Type::Bool : x.type, x.shape,
            [](const Indices&) { return truth(true); });
}

}  // namespace

void add_activations(Operators& operators) {
  using Rule = Expr (*)(Call&, const Expr&);
  const auto add = [&](const char* name, Rule rule) {
    operators[name] = [rule](Call& call) {
      const Buffer& x = call.input(0);
      call.give(x.type, x.shape, [&](const Indices& at) { return rule(call, read(x, at)); });
    };
  };
  const auto add_gated = [&](const char* name, Rule rule) {
    operators[name] = [rule](Call& call) {
      call.give(map_elements(call.graph, call.input(0).type, {call.input(0), call.input(1)},
                             [&](const Exprs& x) { return rule(call, x[0]) * x[1]; }));
    };
  };
  add("Relu", relu_of);
  add("Sigmoid", [](Call&, const Expr& x) { return sigmoid_of(x); });
  add("Softplus", [](Call&, const Expr& x) { return softplus_of(x); });
  add("Softsign", [](Call&, const Expr& x) { return x / (1 + abs_of(x)); });
  add("Mish", [](Call&, const Expr& x) { return x * unary(Op::Tanh, softplus_of(x)); });
  add("HardSwish",
      [](Call& call, const Expr& x) { return x * ramp_of(call, (x * (1.0 / 6)) + 0.5); });
  add("HardSigmoid", [](Call& call, const Expr& x) {
    return ramp_of(call, (x * call.real("alpha", 0.2)) + call.real("beta", 0.5));
  });
  add("LeakyRelu", [](Call& call, const Expr& x) {
    return choose(less(x, 0), x * call.real("alpha", 0.01), x);
  });
  add("ThresholdedRelu",
      [](Call& call, const Expr& x) { return choose(less(call.real("alpha", 1), x), x, 0); });
  add("Elu", [](Call& call, const Expr& x) {
    return choose(less(x, 0), unary(Op::Expm1, x) * call.real("alpha", 1), x);
  });
  add("Selu", selu_of);
  add("Celu", celu_of);
  add("Gelu", gelu_of);
  add("Swish", swish_of);
  add("Shrink", shrink_of);
  add_gated("GeGLU", gelu_of);
  add_gated("SwiGLU", swish_of);
  operators["Softmax"] = [](Call& call) {
    call.give(softmax_of(call.graph, call.input(0), softmax_axes(call)));
  };
  operators["LogSoftmax"] = [](Call& call) {
    call.give(log_softmax_of(call.graph, call.input(0), softmax_axes(call)));
  };
  operators["Hardmax"] = import_hardmax;
  operators["Dropout"] = import_dropout;
}

}  // namespace dojo::onnx
