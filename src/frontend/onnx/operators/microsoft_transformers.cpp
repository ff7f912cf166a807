// The fused norms and activations that ONNX Runtime's transformer optimiser writes.
#include <numeric>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/sizes.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

constexpr double kFusedEpsilon = 1e-12;

/// Over the last axis. Without `centres` it divides by the root mean square.
Buffer normalised_rows(Call& call, const Buffer& x, bool centres, std::size_t gamma) {
  Graph& graph = call.graph;
  const Axes last{axis_at(-1, x.shape.size())};
  const double epsilon = call.real("epsilon", kFusedEpsilon);
  const auto factor_of = [&](const Buffer& variance) {
    return map_elements(graph, variance.type, {variance},
                        [&](const Exprs& each) { return 1 / sqrt_of(each[0] + epsilon); });
  };
  const auto times = [&](const Buffer& a, const Buffer& b) {
    return map_elements(graph, x.type, {a, b}, [](const Exprs& each) { return each[0] * each[1]; });
  };
  const Buffer scale = stretched(graph, call.input(gamma), x.shape);
  if (!centres) return times(times(x, factor_of(mean_square_of(graph, x, last))), scale);
  const Moments moments = moments_of(graph, x, last);
  return times(standardised(graph, x, moments.mean, factor_of(moments.variance)), scale);
}

void import_skip_normalisation(Call& call, bool centres) {
  const Buffer sum = plus_input(call, plus_input(call, call.input(0), 1), centres ? 4 : 3);
  const Buffer scaled = normalised_rows(call, sum, centres, 2);
  call.give(centres ? plus_input(call, scaled, 3) : scaled);
  call.give(3, sum);
}

void import_embedding_normalisation(Call& call) {
  Graph& graph = call.graph;
  const Buffer& tokens = call.input(0, 2);
  const Buffer& words = call.input(2, 2);
  call.ignore("mask_index_type");
  const Indices shape = joined(tokens.shape, {words.shape[1]});
  if (!call.has(8)) graph.require(not_above(shape[1], call.input(3, 2).shape[0]));
  const Buffer sum = graph.define(words.type, shape, [&](const Indices& at) {
    const auto row_in = [&](std::size_t position) {
      const Buffer rows = stretched(graph, call.input(position), tokens.shape);
      return to_index(cast(Type::I64, read_broadcast(rows, {at[0], at[1]})));
    };
    const auto entry = [&](std::size_t table, const Index& row) {
      unify(graph, call.input(table, 2).shape[1], shape[2]);
      return read(call.input(table), {row, at[2]});
    };
    const Expr placed = entry(2, row_in(0)) + entry(3, call.has(8) ? row_in(8) : at[1]);
    return call.has(4) ? placed + entry(4, row_in(1)) : placed;
  });
  call.give(plus_input(call, normalised_rows(call, sum, true, 5), 6));
  const std::vector<Range> times = graph.new_ranges({shape[1]});
  call.give(Type::I32, {shape[0]}, [&](const Indices& at) {
    if (!call.has(7)) return number(0, Type::I32);
    require_shape(graph, call.input(7), tokens.shape);
    const Expr is_used = equal(read(call.input(7), {at[0], index_of(times.front())}), 1);
    return reduce(Reduction::Sum, times, as_number(is_used));
  });
  call.give(sum);
}

/// With a bias, if it has a second input.
std::function<void(Call&)> biased_activation(Expr (*activation)(const Expr&)) {
  return [=](Call& call) {
    const Buffer x = plus_input(call, call.input(0), 1);
    call.give(x.type, x.shape, [&](const Indices& at) { return activation(read(x, at)); });
  };
}

void import_quick_gelu(Call& call) {
  const Buffer& x = call.input(0);
  const double alpha = call.real("alpha", 1.702);
  call.give(x.type, x.shape,
            [&](const Indices& at) { return read(x, at) * sigmoid_of(read(x, at) * alpha); });
}

void import_fused_matmul(Call& call) {
  Graph& graph = call.graph;
  if (call.flag("transBatchA") || call.flag("transBatchB"))
    fail("transposed batches are not supported");
  const auto operand = [&](std::size_t position, const char* flag) {
    const Buffer& matrix = call.input(position);
    std::vector<std::size_t> order(matrix.shape.size());
    if (!call.flag(flag) || order.size() < 2) return matrix;
    std::iota(order.begin(), order.end(), 0);
    std::swap(order.back(), order[order.size() - 2]);
    return transposed(graph, matrix, order);
  };
  const Type type = call.input(0).type;
  const Buffer product =
      matrix_product(graph, operand(0, "transA"), operand(1, "transB"), compute_type(type));
  const double alpha = call.real("alpha", 1);
  call.give(type, product.shape, [&](const Indices& at) { return read(product, at) * alpha; });
}

}  // namespace

void add_microsoft_transformers(Operators& operators) {
  const std::string domain = "com.microsoft.";
  operators[domain + "SkipLayerNormalization"] = [](Call& call) {
    import_skip_normalisation(call, true);
  };
  operators[domain + "SkipSimplifiedLayerNormalization"] = [](Call& call) {
    import_skip_normalisation(call, false);
  };
  operators[domain + "EmbedLayerNormalization"] = import_embedding_normalisation;
  operators[domain + "Gelu"] = biased_activation(exact_gelu);
  operators[domain + "BiasGelu"] = biased_activation(exact_gelu);
  operators[domain + "FastGelu"] = biased_activation(tanh_gelu);
  operators[domain + "QuickGelu"] = import_quick_gelu;
  operators[domain + "FusedMatMul"] = import_fused_matmul;
  // ONNX Runtime put this one in the default domain.
  operators["SimplifiedLayerNormalization"] = [](Call& call) {
    all_operators().at("RMSNormalization")(call);
  };
}

}  // namespace dojo::onnx
