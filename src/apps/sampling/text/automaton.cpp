#include "apps/sampling/text/automaton.h"

#include <map>

namespace dojo::sampling {

Automaton Automaton::of_strings(std::vector<std::string> strings, Budget& budget) {
  // UTF-8 sorts as its characters do, so a string can only follow or add a node's last edge.
  std::ranges::sort(strings);
  Automaton tree{.nodes = std::vector<Node>(1)};
  for (const std::string& string : strings) {
    budget.spend(8 * string.size());
    NodeId node = 0;
    for (const char32_t character : characters_of(string)) {
      std::vector<Edge>& edges = tree.nodes[node].edges;
      if (edges.empty() || edges.back().characters.first != character) {
        edges.push_back({{character, character}, static_cast<NodeId>(tree.nodes.size())});
      }
      node = edges.back().target;
      if (node == tree.nodes.size()) tree.nodes.emplace_back();
    }
    tree.nodes[node].is_accepting = true;
  }
  return tree;
}

std::span<const Edge> Automaton::edges_within(NodeId node, CharacterRange characters) const {
  const std::vector<Edge>& edges = nodes[node].edges;
  const auto first = std::ranges::partition_point(
      edges, [&](const Edge& edge) { return edge.characters.last < characters.first; });
  const auto last = std::ranges::partition_point(
      edges, [&](const Edge& edge) { return edge.characters.first <= characters.last; });
  return {first, last};
}

NodeId Automaton::next(NodeId node, char32_t character) const {
  const std::span<const Edge> edges = edges_within(node, {character, character});
  return edges.empty() ? kNoNode : edges.front().target;
}

Automaton product_of(const Automaton& left, const Automaton& right, Budget& budget) {
  using Pair = std::pair<NodeId, NodeId>;
  std::vector<Pair> pairs{{0, 0}};
  std::map<Pair, NodeId> node_of_pair{{pairs.front(), 0}};
  Automaton product;
  while (product.nodes.size() < pairs.size()) {
    const auto [one, other] = pairs[product.nodes.size()];
    Automaton::Node& node = product.nodes.emplace_back();
    node.is_accepting = left.nodes[one].is_accepting && right.nodes[other].is_accepting;
    for (const Edge& edge : left.nodes[one].edges) {
      for (const Edge& match : right.edges_within(other, edge.characters)) {
        const auto [known, is_new] =
            node_of_pair.emplace(Pair{edge.target, match.target}, pairs.size());
        if (is_new) pairs.push_back(known->first);
        const CharacterRange common{std::max(edge.characters.first, match.characters.first),
                                    std::min(edge.characters.last, match.characters.last)};
        node.edges.push_back({common, known->second});
      }
    }
    budget.spend(16 + left.nodes[one].edges.size() + 4 * node.edges.size());
  }
  return product;
}

}  // namespace dojo::sampling
