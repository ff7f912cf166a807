// Deterministic automata over characters: the strings of a pattern, an enum or an object's keys.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "apps/sampling/text/budget.h"
#include "apps/sampling/text/characters.h"

namespace dojo::sampling {

using NodeId = std::uint32_t;
inline constexpr NodeId kNoNode = 0xFFFFFFFF;

struct Edge {
  CharacterRange characters;
  NodeId target = 0;
};

/// It starts at node 0.
struct Automaton {
  struct Node {
    /// In order, and disjoint.
    std::vector<Edge> edges;
    bool is_accepting = false;
  };
  std::vector<Node> nodes;

  /// A tree, so each string ends at a node of its own.
  static Automaton of_strings(std::vector<std::string> strings, Budget& budget);

  std::span<const Edge> edges_within(NodeId node, CharacterRange characters) const;
  NodeId next(NodeId node, char32_t character) const;
};

/// Accepts what both do.
Automaton product_of(const Automaton& left, const Automaton& right, Budget& budget);

}  // namespace dojo::sampling
