#include <algorithm>

#include "core/analysis/contraction.h"
#include "core/graph/passes.h"
#include "core/graph/structure.h"

namespace dojo::graph {
namespace {

/// Fewer features than this fill no vector.
constexpr std::int64_t kFewestFeatures = 8;

/// Whether a subscript adds one of a product's terms to one of its result's axes.
bool slides_in(const Load& load, const Reduce& product) {
  const Names terms = names_of(product.ranges);
  return std::ranges::any_of(load.access.subscripts, [&](const Index& subscript) {
    const Names indices = variables_of(subscript);
    return intersects(indices, terms) && !std::ranges::includes(terms, indices);
  });
}

/// A convolution's filter moves with one axis of the result. Its image slides, or has its channels
/// last already.
bool is_filter(const Expr& operand, const Node& node, const Reduce& product, const Names& turned) {
  const auto axes_moving = [&](const Expr& part) {
    return std::ranges::count_if(axes_of(node.buffer.shape),
                                 [&](const Range& axis) { return depends_on(part, axis.name); });
  };
  bool has_image = false;
  for_each_expr(product.body, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (!load || part == operand) return;
    has_image = has_image || (product.ranges.size() > 1 && slides_in(*load, product)) ||
                (turned.contains(load->access.buffer) && axes_moving(part) > 1);
  });
  return has_image && axes_moving(operand) == 1;
}

/// The last axis that only a product's constant weights, or its filter, use.
std::optional<std::size_t> feature_axis(const Graph& graph, const Node& node, const Names& turned) {
  const std::optional<Reduce> product = heavy_reduction(node);
  if (!product) return std::nullopt;
  Sides sides;
  for_each_expr(product->body, [&](const Expr& part) {
    const auto* load = part.as<Load>();
    if (!load) return;
    const bool is_weight =
        graph.node(load->access.buffer).is_constant || is_filter(part, node, *product, turned);
    (is_weight ? sides.second : sides.first).merge(variables_of(part));
  });
  for (std::size_t dimension = node.buffer.shape.size(); dimension-- > 0;) {
    const std::string name = *axis(dimension).as_variable();
    const bool is_long = node.buffer.shape[dimension].as_constant() >= kFewestFeatures;
    if (is_long && sides.role_of(name) == AxisRole::Column) return dimension;
  }
  return std::nullopt;
}

/// The axis that runs along the memory of an operand that has been turned.
std::optional<std::size_t> inherited_axis(const Graph& graph, const Node& node,
                                          const Names& turned) {
  for (const Use& use : reads_in(node)) {
    if (!turned.contains(use.access.buffer)) continue;
    // One number for each row says nothing of how the rows should lie.
    const bool is_broadcast = use.access.subscripts.size() < node.buffer.shape.size();
    if (is_broadcast && graph.turned.contains(use.access.buffer)) continue;
    for (std::size_t dimension = 0; dimension < node.buffer.shape.size(); ++dimension) {
      const auto stride = stride_of(use.access.subscripts.back(), *axis(dimension).as_variable());
      if (stride == 1) return dimension;
    }
  }
  return std::nullopt;
}

}  // namespace

void choose_layouts(GraphPlayer& player) {
  Names turned = player.graph().turned;
  for (const std::string& name : player.order()) {
    if (player.reason_to_stay(name)) continue;
    const Node& node = player.graph().node(name);
    std::optional<std::size_t> last = feature_axis(player.graph(), node, turned);
    if (!last) last = inherited_axis(player.graph(), node, turned);
    if (!last || *last + 1 == node.buffer.shape.size()) continue;
    player.lay_out(name, *last);
    turned.insert(name);
  }
}

}  // namespace dojo::graph
