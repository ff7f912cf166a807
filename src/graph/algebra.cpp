// The rewrites that change how floats round. A strict graph gets none of them.
#include <algorithm>

#include "graph/passes.h"
#include "graph/structure.h"

namespace dojo::graph {
namespace {

bool is_real(const Node& node) {
  return node.as<Formula>() && (node.buffer.type == Type::F32 || node.buffer.type == Type::F64);
}

/// Null unless the value is a sum of `a * b`.
const Apply* product_summed(const Expr& value) {
  const auto* sum = value.as<Reduce>();
  return sum && sum->reduction == Reduction::Sum ? as_op(sum->body, Op::Mul) : nullptr;
}

/// An operand as a plain read, and how to make up for the difference after the sum.
struct Peeled {
  Expr read;
  std::function<Expr(const Expr&)> finish;
};

std::optional<Peeled> peel(const Graph& graph, const Expr& operand, const Names& terms) {
  const auto* load = operand.as<Load>();
  if (!load || std::ranges::any_of(load->access.subscripts, reads_data)) return std::nullopt;
  const Node& node = graph.node(load->access.buffer);
  if (!is_real(node) || node.is_constant) return std::nullopt;
  const Expr value = value_at(node, load->access.subscripts);
  const auto* apply = value.as<Apply>();
  if (!apply) return std::nullopt;
  const std::vector<Expr> parts = apply->operands;
  const auto is_scale = [](const Expr& part) { return buffers_read(part).empty(); };
  const auto is_steady = [&](const Expr& part) { return !intersects(variables_of(part), terms); };
  const Op op = apply->op;
  for (const std::size_t kept : {0, 1}) {
    if (op != Op::Mul && (op != Op::Div || kept == 1)) continue;
    const Expr& scale = parts[1 - kept];
    if (!parts[kept].as<Load>() || !is_scale(scale) || !is_steady(scale)) continue;
    return Peeled{parts[kept], [=](const Expr& sum) { return binary(op, sum, scale); }};
  }
  if (op == Op::Select && is_steady(parts[0]) && is_constant(parts[1], 0) && parts[2].as<Load>()) {
    return Peeled{parts[2], [=](const Expr& sum) { return choose(parts[0], 0, sum); }};
  }
  return std::nullopt;
}

void hoist_from_product(Graph& graph, const std::string& name) {
  const Node& node = graph.node(name);
  const Expr value = node.as<Formula>()->value;
  const Apply* product = product_summed(value);
  if (!product) return;
  const std::vector<Range>& terms = value.as<Reduce>()->ranges;
  std::vector<Expr> operands = product->operands;
  std::vector<Peeled> peeled;
  for (Expr& operand : operands) {
    while (const auto layer = peel(graph, operand, names_of(terms))) {
      peeled.push_back(*layer);
      operand = layer->read;
    }
  }
  if (peeled.empty()) return;
  graph.start_layer(node.layer);
  const Buffer bare = graph.define(node.buffer.type, node.buffer.shape, [&](const Indices&) {
    return reduce(Reduction::Sum, terms, operands[0] * operands[1]);
  });
  Expr finished = read(bare, indices_of(axes_of(bare.shape)));
  for (const Peeled& layer : peeled) {
    finished = layer.finish(finished);
  }
  graph.redefine(name, finished);
}

/// `value * scale`, with the scale inside the constant weights, if they have a place for it.
std::optional<Expr> with_scale_inside(const Graph& graph, const Expr& value, const Expr& scale) {
  if (const Apply* sum = as_op(value, Op::Add); sum && is_of_constants(graph, sum->operands[1])) {
    const auto scaled = with_scale_inside(graph, sum->operands[0], scale);
    return scaled ? std::optional(*scaled + (sum->operands[1] * scale)) : std::nullopt;
  }
  const Apply* product = product_summed(value);
  if (!product) return std::nullopt;
  const Expr& weight = product->operands[1];
  const bool is_narrow = weight.as<Load>() && weight.as<Load>()->stored != weight.type();
  if (is_narrow || !is_of_constants(graph, weight) ||
      !std::ranges::includes(variables_of(weight), variables_of(scale))) {
    return std::nullopt;
  }
  return reduce(Reduction::Sum, value.as<Reduce>()->ranges,
                product->operands[0] * (weight * scale));
}

Expr with_scales_folded(const Graph& graph, const Expr& value) {
  const auto* apply = value.as<Apply>();
  if (!apply || apply->operands.size() != 2 || !is_of_constants(graph, apply->operands[1])) {
    return value;
  }
  const Expr& first = apply->operands[0];
  const Expr& constant = apply->operands[1];
  if (apply->op == Op::Mul) return with_scale_inside(graph, first, constant).value_or(value);
  const Apply* earlier = as_op(first, Op::Add);
  if (apply->op != Op::Add || !earlier || !is_of_constants(graph, earlier->operands[1]) ||
      variables_of(earlier->operands[1]) != variables_of(constant)) {
    return value;
  }
  return earlier->operands[0] + (earlier->operands[1] + constant);
}

}  // namespace

void hoist_from_products(Graph& graph) {
  if (graph.strict) return;
  for (const std::string& name : graph.live_tensors()) {
    if (is_real(graph.node(name)) && !graph.node(name).is_constant) hoist_from_product(graph, name);
  }
}

void fold_scales(Graph& graph) {
  if (graph.strict) return;
  for (const std::string& name : graph.live_tensors()) {
    const Node& node = graph.node(name);
    if (!is_real(node) || node.is_constant || !heavy_reduction(node)) continue;
    const auto fold = [&](const Expr& part) { return with_scales_folded(graph, part); };
    const Expr folded = rewrite(node.as<Formula>()->value, fold);
    if (folded != node.as<Formula>()->value) graph.redefine(name, folded);
  }
}

}  // namespace dojo::graph
