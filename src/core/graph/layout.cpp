#include <algorithm>

#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// Fewer features than this fill no vector.
constexpr std::int64_t kFewestFeatures = 8;

/// The last axis that only the constant weights of a product use.
std::optional<std::size_t> feature_axis(const Graph& graph, const Node& node) {
  const std::optional<Reduce> product = heavy_reduction(node);
  if (!product) return std::nullopt;
  Names of_weights;
  Names of_others;
  for_each_expr(product->body, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (!load) return;
    (graph.node(load->access.buffer).is_constant ? of_weights : of_others)
        .merge(variables_of(part));
  });
  for (std::size_t dimension = node.buffer.shape.size(); dimension-- > 0;) {
    const std::string name = *axis(dimension).as_variable();
    const bool is_long = node.buffer.shape[dimension].as_constant() >= kFewestFeatures;
    if (is_long && of_weights.contains(name) && !of_others.contains(name)) return dimension;
  }
  return std::nullopt;
}

/// The axis that runs along the memory of an operand that has been turned.
std::optional<std::size_t> inherited_axis(const Node& node, const Names& turned) {
  for (const Use& use : reads_in(node)) {
    if (!turned.contains(use.access.buffer)) continue;
    for (std::size_t dimension = 0; dimension < node.buffer.shape.size(); ++dimension) {
      const auto stride = stride_of(use.access.subscripts.back(), *axis(dimension).as_variable());
      if (stride == 1) return dimension;
    }
  }
  return std::nullopt;
}

Indices with_last(Indices indices, std::size_t dimension) {
  const auto moved = indices.begin() + static_cast<std::ptrdiff_t>(dimension);
  std::rotate(moved, moved + 1, indices.end());
  return indices;
}

void turn(Graph& graph, const std::string& name, std::size_t dimension, const Names& readers) {
  Node& node = graph.node(name);
  const Indices old_axes = with_last(indices_of(axes_of(node.buffer.shape)), dimension);
  Substitution places;
  for (std::size_t now = 0; now < old_axes.size(); ++now) {
    places[*old_axes[now].as_variable()] = axis(now);
  }
  node.buffer.shape = with_last(node.buffer.shape, dimension);
  node.definition = Formula{substitute(node.as<Formula>()->value, places)};
  for (const std::string& reader : readers) {
    Expr& value = std::get<Formula>(graph.node(reader).definition).value;
    value = rewrite(value, [&](const Expr& part) {
      const auto* load = part.as<Load>();
      if (!load || load->access.buffer != name) return part;
      return read(node.buffer, with_last(load->access.subscripts, dimension));
    });
  }
}

}  // namespace

void choose_layouts(Graph& graph) {
  const Readers readers = readers_in(graph);
  const Names pinned = pinned_tensors(graph);
  Names turned;
  for (const std::string& name : graph.live_tensors()) {
    const Node& node = graph.node(name);
    if (!node.as<Formula>() || node.is_constant || pinned.contains(name)) continue;
    std::optional<std::size_t> last = feature_axis(graph, node);
    if (!last) last = inherited_axis(node, turned);
    if (!last || *last + 1 == node.buffer.shape.size()) continue;
    turn(graph, name, *last, readers.at(name));
    turned.insert(name);
  }
}

}  // namespace dojo::graph
