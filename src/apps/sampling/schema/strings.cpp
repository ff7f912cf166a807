#include "apps/sampling/schema/strings.h"

namespace dojo::sampling {
namespace {

using Distances = std::vector<std::uint32_t>;
using Sources = std::vector<std::vector<NodeId>>;

/// For each node, those with an edge to it.
Sources sources_of(const Automaton& automaton, Budget& budget) {
  Sources sources(automaton.nodes.size());
  for (NodeId node = 0; node < automaton.nodes.size(); ++node) {
    budget.spend(2 + automaton.nodes[node].edges.size());
    for (const Edge& edge : automaton.nodes[node].edges) {
      std::vector<NodeId>& known = sources[edge.target];
      if (known.empty() || known.back() != node) known.push_back(node);
    }
  }
  return sources;
}

Distances distances_to_acceptance(const Automaton& automaton, const Sources& sources) {
  Distances distances(sources.size(), kUnlimited);
  std::vector<NodeId> queue;
  for (NodeId node = 0; node < sources.size(); ++node) {
    if (!automaton.nodes[node].is_accepting) continue;
    distances[node] = 0;
    queue.push_back(node);
  }
  for (std::size_t position = 0; position < queue.size(); ++position) {
    const NodeId node = queue[position];
    for (const NodeId source : sources[node]) {
      if (distances[source] != kUnlimited) continue;
      distances[source] = distances[node] + 1;
      queue.push_back(source);
    }
  }
  return distances;
}

Distances with_one_more_step(const Distances& distances, const Sources& sources, Budget& budget) {
  budget.spend(16);
  Distances longer(sources.size(), kUnlimited);
  for (NodeId node = 0; node < sources.size(); ++node) {
    budget.spend(1 + sources[node].size());
    if (distances[node] == kUnlimited) continue;
    for (const NodeId source : sources[node]) {
      longer[source] = std::min(longer[source], distances[node] + 1);
    }
  }
  return longer;
}

Automaton automaton_of_anything() {
  Automaton::Node node{.is_accepting = true};
  for (const CharacterRange range : all_characters()) {
    node.edges.push_back({range, 0});
  }
  return {.nodes = {node}};
}

}  // namespace

StringRule::StringRule(std::shared_ptr<const Automaton> automaton, Count length, Budget& budget)
    : automaton_(std::move(automaton)), length_(length) {
  if (takes_any_characters()) return;
  const Sources sources = sources_of(*automaton_, budget);
  shortest_.push_back(distances_to_acceptance(*automaton_, sources));
  while (shortest_.size() <= length.least) {
    shortest_.push_back(with_one_more_step(shortest_.back(), sources, budget));
  }
}

const Automaton& StringRule::automaton() const {
  static const Automaton anything = automaton_of_anything();
  return takes_any_characters() ? anything : *automaton_;
}

bool StringRule::accepts(NodeId node, std::uint32_t characters) const {
  return characters >= length_.least && automaton().nodes[node].is_accepting;
}

bool StringRule::could_finish(NodeId node, std::uint32_t characters) const {
  const std::uint32_t owed = length_.least - std::min(length_.least, characters);
  const std::uint32_t more = takes_any_characters() ? owed : shortest_[owed][node];
  return more != kUnlimited && std::uint64_t{characters} + more <= length_.most;
}

}  // namespace dojo::sampling
