#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

Buffer likelihood_loss(Call& call, const Buffer& logs) {
  Graph& graph = call.graph;
  const Buffer& targets = call.input(1);
  const Type real = compute_type(logs.type);
  require_shape(graph, targets, without(logs.shape, 1));
  if (call.has(2)) require_shape(graph, call.input(2), {logs.shape[1]});
  const bool ignores = call.has_attribute("ignore_index");
  const Expr ignored = integer_constant(call.integer("ignore_index", 0), Type::I64);

  const auto per_target = [&](bool takes_log) {
    return graph.define(real, targets.shape, [&](const Indices& at) {
      const Expr target = cast(Type::I64, read(targets, at));
      Expr value = call.has(2) ? read(call.input(2), {to_index(target)}) : number(1, real);
      if (takes_log)
        value = -(value * read(logs, joined({at[0], to_index(target)}, part_of(at, 1))));
      return ignores ? choose(equal(target, ignored), 0, value) : value;
    });
  };
  const std::string reduction = call.choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") return per_target(true);
  const auto total = [&](const Buffer& terms) {
    return graph.reshape(reduced(graph, Reduction::Sum, terms, axes_from(0, terms.shape.size())),
                         {});
  };
  if (reduction == "sum") return total(per_target(true));
  return map_elements(graph, real, {total(per_target(true)), total(per_target(false))},
                      [](const Exprs& x) { return x[0] / x[1]; });
}

}  // namespace

void add_losses(Operators& operators) {
  operators["NegativeLogLikelihoodLoss"] = [](Call& call) {
    call.give(converted(call.graph, likelihood_loss(call, call.input(0)), call.input(0).type));
  };
  operators["SoftmaxCrossEntropyLoss"] = [](Call& call) {
    const Buffer logs = log_softmax_of(call.graph, call.input(0), {1});
    call.give(converted(call.graph, likelihood_loss(call, logs), logs.type));
    call.give(logs);
  };
}

}  // namespace dojo::onnx
