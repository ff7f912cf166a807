#include "core/graph/structure.h"

#include <algorithm>
#include "core/analysis/contraction.h"

namespace dojo::graph {

std::vector<Use> reads_in(const Node& node) {
  const std::vector<Range> axes = axes_of(node.buffer.shape);
  const Assign whole{"", axes, element(node.buffer, indices_of(axes)), std::nullopt,
                     node.as<Formula>()->value};
  std::vector<Use> uses = uses_in({Stmt::make(whole)});
  std::erase_if(uses, [](const Use& use) { return use.writes; });
  return uses;
}

std::optional<Reduce> heavy_reduction(const Node& node) {
  std::optional<Reduce> found;
  if (!node.as<Formula>()) return found;
  const Names axes = names_of(axes_of(node.buffer.shape));
  for_each_expr(node.as<Formula>()->value, [&](const Expr& part) {
    if (!found && part.as<Reduce>() && reuses_operands(*part.as<Reduce>(), axes))
      found = *part.as<Reduce>();
  });
  return found;
}

bool gathers(const Node& node) {
  return node.as<Formula>() && std::ranges::any_of(reads_in(node), [](const Use& use) {
           return std::ranges::any_of(use.access.subscripts, reads_data);
         });
}

bool reads_each_once(const Use& use) {
  const Indices& subscripts = use.access.subscripts;
  return std::ranges::none_of(subscripts, reads_data) &&
         std::ranges::all_of(use.ranges, [&](const Range& range) {
           const auto moves = [&](const Index& subscript) {
             return stride_of(subscript, range.name).value_or(0) != 0;
           };
           return range.extent() == 1 || std::ranges::any_of(subscripts, moves);
         });
}

bool is_of_constants(const Graph& graph, const Expr& value) {
  const Names sources = buffers_read(value);
  const auto is_constant = [&](const std::string& source) {
    return graph.node(source).is_constant;
  };
  const auto is_index = [](const std::string& variable) { return variable.starts_with('%'); };
  return !sources.empty() && std::ranges::all_of(sources, is_constant) &&
         std::ranges::all_of(variables_of(value), is_index);
}

}  // namespace dojo::graph
