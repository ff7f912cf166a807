// What is known of a game, in the terms in which an agent sees it.
#pragma once

#include <compare>
#include <optional>
#include <vector>

namespace dojo::learn {

using Embedding = std::vector<float>;

/// A position in a StateGraph. A game starts at 0.
using Place = std::size_t;
using Places = std::vector<Place>;

struct Spot {
  Embedding embedding;
  /// More is better, and none is negative. Nothing until the place has been measured.
  std::optional<double> reward;
  /// Some of the places that one move reaches.
  Places next;
};

using StateGraph = std::vector<Spot>;

/// A move, or stopping if both places are the same.
struct Transition {
  Place from = 0;
  Place to = 0;
  auto operator<=>(const Transition&) const = default;
};

}  // namespace dojo::learn
