#include <algorithm>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// Fewer stay in the first cache, so to round them would gain nothing.
constexpr std::int64_t kFewestRounded = 4096;

/// Quantised weights are narrower already.
bool comes_from_floats(const Graph& graph, const std::string& tensor) {
  return std::ranges::none_of(graph.needed_by({tensor}), [&](const std::string& source) {
    const Type type = graph.node(source).buffer.type;
    return is_integer(type) && byte_size(type) == 1;
  });
}

Expr with_weights_rounded(Graph& graph, const Expr& factor) {
  const auto* element = factor.as<Load>();
  if (!element || element->stored != Type::F32) return factor;
  const Node& weights = graph.node(element->access.buffer);
  if (!weights.is_constant || product_of(weights.buffer.shape).as_constant() < kFewestRounded ||
      !comes_from_floats(graph, weights.buffer.name)) {
    return factor;
  }
  const Buffer narrow = graph.define(Type::BF16, weights.buffer.shape, [&](const Indices& at) {
    return cast(Type::BF16, read(weights.buffer, at));
  });
  return read(graph.rounded(narrow), element->access.subscripts);
}

}  // namespace

bool round_weights_to_bf16(Graph& graph) {
  bool has_rounded = false;
  for (const std::string& name : graph.live_tensors()) {
    const Node& node = graph.node(name);
    if (!node.as<Formula>() || node.is_constant) continue;
    graph.start_layer(node.layer);
    const Expr before = node.as<Formula>()->value;
    const Expr after = rewrite(before, [&](const Expr& part) {
      const std::optional<Contraction> product = as_contraction(part);
      if (!product || product->terms.size() > 1) return part;
      return reduce(Reduction::Sum, product->terms,
                    with_weights_rounded(graph, product->first) *
                        with_weights_rounded(graph, product->second));
    });
    if (after == before) continue;
    graph.redefine(name, after);
    has_rounded = true;
  }
  return has_rounded;
}

}  // namespace dojo::graph
