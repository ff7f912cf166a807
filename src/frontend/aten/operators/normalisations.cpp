// Softmaxes and norms, in the forms that the expert fuses into one pass over each row.
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

void give_along_axis(Call& call, Buffer (*rule)(Graph&, const Buffer&, const Axes&)) {
  call.ignore({"half_to_float"});
  const Buffer x = converted(call.graph, call.at_least_vector("self"), call.type());
  call.give(rule(call.graph, x, {call.axis("dim", x.shape.size())}));
}

void import_layer_norm(Call& call) {
  Graph& graph = call.graph;
  const Buffer& x = call.tensor("input");
  const std::size_t rank = x.shape.size();
  const Moments moments =
      moments_of(graph, x, axes_from(rank - call.sizes("normalized_shape").size(), rank));
  const Type real = moments.mean.type;
  const Buffer factor = elementwise(graph, real, {moments.variance}, [&](const Exprs& each) {
    return 1 / sqrt_of(each[0] + call.element("eps", real));
  });
  const Buffer normal = standardised(graph, x, moments.mean, factor);
  call.give([&](const Indices& at) {
    Expr value = read(normal, at);
    if (call.has("weight")) value = value * call.element("weight", real, at);
    if (call.has("bias")) value = value + call.element("bias", real, at);
    return value;
  });
  call.give(moments.mean, 1);
  call.give(factor, 2);
}

}  // namespace

void add_normalisations(Operators& operators) {
  operators["_softmax"] = [](Call& call) { give_along_axis(call, softmax_of); };
  operators["_safe_softmax"] = [](Call& call) { give_along_axis(call, masked_softmax_of); };
  operators["_log_softmax"] = [](Call& call) { give_along_axis(call, log_softmax_of); };
  operators["native_layer_norm"] = import_layer_norm;
}

}  // namespace dojo::aten
