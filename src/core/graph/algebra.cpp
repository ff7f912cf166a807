// The rewrites that leave attention a bare softmax between two products. None takes a factor across
// a sum, where it could make or hide an overflow. A strict graph gets none of them.
#include <algorithm>
#include <cmath>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

bool is_real(const Node& node) {
  return node.as<Formula>() && !node.is_constant &&
         (node.buffer.type == Type::F32 || node.buffer.type == Type::F64);
}

/// A factor that cannot overflow what it multiplies, and takes only the tiniest numbers to 0.
bool is_mild_scale(const Expr& factor) {
  const auto* constant = factor.as<Constant>();
  return constant && std::abs(constant->real) <= 1 && std::abs(constant->real) >= 0x1p-10;
}

/// `q @ (k * s)` becomes `(q * s) @ k`, so that a cache of keys is read where it lies.
void move_scale_to_first(Graph& graph, const Node& node) {
  const Expr value = node.as<Formula>()->value;
  const std::optional<Contraction> product = as_contraction(value);
  const auto* first = product ? product->first.as<Load>() : nullptr;
  if (!first || graph.node(first->access.buffer).is_constant) return;
  std::vector<Expr> factors = operands_behind(graph, product->second, Op::Mul);
  if (factors.empty()) return;
  if (factors[0].as<Constant>()) std::swap(factors[0], factors[1]);
  if (!factors[0].as<Load>() || !is_mild_scale(factors[1])) return;

  const Buffer& plain = graph.node(first->access.buffer).buffer;
  graph.start_layer(node.layer);
  const Buffer scaled = graph.define(
      value.type(), plain.shape, [&](const Indices& at) { return read(plain, at) * factors[1]; });
  graph.redefine(node.buffer.name, reduce(Reduction::Sum, product->terms,
                                          read(scaled, first->access.subscripts) * factors[0]));
}

/// `where(empty, 0, p) @ v` becomes `where(empty, 0 @ v, p @ v)`, if `empty` is a test of a row.
void hoist_row_test(Graph& graph, const Node& node) {
  const Expr value = node.as<Formula>()->value;
  const std::optional<Contraction> product = as_contraction(value);
  if (!product) return;
  const std::vector<Range>& terms = product->terms;
  const std::vector<Expr> choice = operands_behind(graph, product->first, Op::Select);
  if (choice.empty() || intersects(variables_of(choice[0]), names_of(terms)) ||
      !is_constant(choice[1], 0) || operands_behind(graph, choice[2], Op::Div).empty()) {
    return;
  }
  graph.start_layer(node.layer);
  const auto product_with = [&](const Expr& weight) {
    const Expr sum = reduce(Reduction::Sum, terms, weight * product->second);
    Indices shape = node.buffer.shape;
    Indices at = indices_of(axes_of(shape));
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      if (depends_on(sum, *axis(dimension).as_variable())) continue;
      shape[dimension] = 1;
      at[dimension] = 0;
    }
    return read(graph.define(value.type(), shape, [&](const Indices&) { return sum; }), at);
  };
  // Zero times an infinity or a NaN is NaN.
  const Expr zeros = product_with(choice[1]);
  graph.redefine(node.buffer.name, choose(choice[0], zeros, product_with(choice[2])));
}

}  // namespace

std::vector<Expr> operands_behind(const Graph& graph, const Expr& element, Op op) {
  const auto* load = element.as<Load>();
  if (!load || std::ranges::any_of(load->access.subscripts, reads_data)) return {};
  const Node& node = graph.node(load->access.buffer);
  if (!is_real(node)) return {};
  const Expr value = value_at(node, load->access.subscripts);
  return as_op(value, op) ? as_op(value, op)->operands : std::vector<Expr>{};
}

void bare_products(Graph& graph) {
  if (graph.strict) return;
  for (const std::string& name : graph.live_tensors()) {
    if (!is_real(graph.node(name))) continue;
    move_scale_to_first(graph, graph.node(name));
    hoist_row_test(graph, graph.node(name));
  }
}

}  // namespace dojo::graph
