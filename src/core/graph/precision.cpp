#include <algorithm>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// Fewer stay in the first cache, so to round them would gain nothing.
constexpr std::int64_t kFewestRounded = 4096;

/// It is narrower already.
bool is_quantised(Type type) { return is_integer(type) && byte_size(type) == 1; }

bool comes_from_floats(const Graph& graph, const std::string& tensor) {
  return std::ranges::none_of(graph.needed_by({tensor}), [&](const std::string& source) {
    return is_quantised(graph.node(source).buffer.type);
  });
}

/// Null unless the factor is an element, perhaps with a border of zeros.
const Load* element_of(const Expr& factor) {
  const Apply* choice = as_op(factor, Op::Select);
  return choice && is_constant(choice->operands[2], 0) ? element_of(choice->operands[1])
                                                       : factor.as<Load>();
}

bool is_plain_float(const Graph& graph, const Expr& factor) {
  const Load* element = element_of(factor);
  if (!element || factor.type() != Type::F32) return false;
  const Node& node = graph.node(graph.storage_of(element->access.buffer));
  if (node.is_constant) return comes_from_floats(graph, node.buffer.name);
  return std::ranges::none_of(reads_in(node), [&](const Use& use) {
    return is_quantised(graph.node(use.access.buffer).buffer.type);
  });
}

Expr stored_as_bf16(Graph& graph, const Load& element) {
  const Buffer wide = graph.node(element.access.buffer).buffer;
  const Buffer narrow = graph.define(
      Type::BF16, wide.shape, [&](const Indices& at) { return cast(Type::BF16, read(wide, at)); });
  return read(graph.rounded(narrow), element.access.subscripts);
}

Expr with_weights_rounded(Graph& graph, const Expr& factor) {
  const auto* element = factor.as<Load>();
  if (!element || element->stored != Type::F32) return factor;
  const Node& weights = graph.node(element->access.buffer);
  const bool gains = weights.is_constant &&
                     product_of(weights.buffer.shape).as_constant() >= kFewestRounded &&
                     comes_from_floats(graph, weights.buffer.name);
  return gains ? stored_as_bf16(graph, *element) : factor;
}

Expr rounded_for_unit(Graph& graph, const Expr& factor) {
  if (element_of(factor)->stored == Type::BF16) return factor;
  // An image is stored with its border anyway, and is rounded on the way.
  return factor.as<Load>() ? stored_as_bf16(graph, *factor.as<Load>()) : cast(Type::BF16, factor);
}

Expr rounded_product(Graph& graph, const Node& node, const Contraction& product, bool has_unit) {
  const bool suits_unit = has_unit && has_rows_and_columns(product, axes_of(node.buffer.shape)) &&
                          is_plain_float(graph, product.first) &&
                          is_plain_float(graph, product.second);
  if (!suits_unit && product.terms.size() > 1) return product.sum;
  const auto rounded = suits_unit ? rounded_for_unit : with_weights_rounded;
  const Expr first = rounded(graph, product.first);
  return reduce(Reduction::Sum, product.terms, first * rounded(graph, product.second));
}

}  // namespace

bool round_operands_to_bf16(Graph& graph, bool has_unit) {
  bool has_rounded = false;
  for (const std::string& name : graph.live_tensors()) {
    const Node node = graph.node(name);
    if (!node.as<Formula>() || node.is_constant) continue;
    graph.start_layer(node.layer);
    const Expr before = node.as<Formula>()->value;
    const Expr after = rewrite(before, [&](const Expr& part) {
      const std::optional<Contraction> product = as_contraction(part);
      return product ? rounded_product(graph, node, *product, has_unit) : part;
    });
    if (after == before) continue;
    graph.redefine(name, after);
    has_rounded = true;
  }
  return has_rounded;
}

}  // namespace dojo::graph
