#include <algorithm>

#include "core/graph/passes.h"

namespace dojo::graph {
namespace {

/// If a tensor's formula reads all of another with the axes reordered: the subscripts at which the
/// other reads it back.
std::optional<Indices> inverse_of(const Buffer& tensor, const Load& load, const Buffer& source) {
  if (source.type != tensor.type || source.shape.size() != tensor.shape.size()) return std::nullopt;
  const Indices& subscripts = load.access.subscripts;
  Indices back;
  std::size_t moving = 0;
  for (std::size_t dimension = 0; dimension < tensor.shape.size(); ++dimension) {
    if (tensor.shape[dimension] == 1) {
      back.emplace_back(0);
      continue;
    }
    const std::size_t place = std::ranges::find(subscripts, axis(dimension)) - subscripts.begin();
    if (place == subscripts.size() || source.shape[place] != tensor.shape[dimension])
      return std::nullopt;
    back.push_back(axis(place));
    ++moving;
  }
  const auto still = static_cast<std::size_t>(std::ranges::count(source.shape, Index(1)));
  return moving + still == source.shape.size() ? std::optional(back) : std::nullopt;
}

}  // namespace

void compute_in_outputs(Graph& graph) {
  Names pinned = pinned_tensors(graph);
  for (const Port& output : graph.outputs) {
    const Node& copy = graph.node(output.tensor);
    const auto* load = copy.as<Formula>() ? copy.as<Formula>()->value.as<Load>() : nullptr;
    if (load == nullptr) continue;
    const Node& source = graph.node(load->access.buffer);
    const std::optional<Indices> back = inverse_of(copy.buffer, *load, source.buffer);
    if (!back || !source.as<Formula>() || source.is_constant || pinned.contains(source.buffer.name))
      continue;
    const Expr value = value_at(source, load->access.subscripts);
    graph.redefine(output.tensor, value);
    graph.node(output.tensor).layer = source.layer;
    graph.node(source.buffer.name).definition = Formula{read(copy.buffer, *back)};
    pinned.insert(source.buffer.name);
    graph.turned.insert(output.tensor);
  }
}

}  // namespace dojo::graph
