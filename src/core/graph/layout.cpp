#include <algorithm>

#include "core/analysis/contraction.h"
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
  Sides sides;
  for_each_expr(product->body, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (!load) return;
    (graph.node(load->access.buffer).is_constant ? sides.second : sides.first)
        .merge(variables_of(part));
  });
  for (std::size_t dimension = node.buffer.shape.size(); dimension-- > 0;) {
    const std::string name = *axis(dimension).as_variable();
    const bool is_long = node.buffer.shape[dimension].as_constant() >= kFewestFeatures;
    if (is_long && sides.role_of(name) == AxisRole::Column) return dimension;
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

}  // namespace

void choose_layouts(GraphPlayer& player) {
  Names turned;
  for (const std::string& name : player.order()) {
    if (player.reason_to_stay(name)) continue;
    const Node& node = player.graph().node(name);
    std::optional<std::size_t> last = feature_axis(player.graph(), node);
    if (!last) last = inherited_axis(node, turned);
    if (!last || *last + 1 == node.buffer.shape.size()) continue;
    player.lay_out(name, *last);
    turned.insert(name);
  }
}

}  // namespace dojo::graph
