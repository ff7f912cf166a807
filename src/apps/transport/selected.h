// Selected blocks of G = inv(A) and of X = G B G', for a sparse A and an anti-Hermitian B. Along a
// chain of nodes, this is the recursive Green's function.
#pragma once

#include <map>
#include <vector>

#include "apps/transport/algebra.h"

namespace dojo::transport {

/// A row or column of blocks.
using Node = std::int64_t;
using Place = std::pair<Node, Node>;

/// A and B; or else G and X.
struct BlockSystem {
  std::map<Place, Blocks> retarded;
  /// It has (i, j) or (j, i), but not both.
  std::map<Place, Blocks> lesser;
};

Blocks lesser_at(const Algebra& algebra, const BlockSystem& system, Node row, Node column);
/// Of G - G'.
Blocks spectral_at(const Algebra& algebra, const BlockSystem& solution, Node row, Node column);

/// What the elimination of a node i leaves for the way back.
struct Pivot {
  struct Neighbour {
    Node node = 0;
    /// A(node, i) g, and g A(i, node).
    Blocks lower;
    Blocks upper;
    /// B(i, node), less what is explained by B(i, i).
    Blocks source;
  };

  Node node = 0;
  /// g = inv(A(i, i)), and B(i, i).
  Blocks inverse;
  Blocks source;
  std::vector<Neighbour> neighbours;
};

/// Removes a node, and couples its neighbours in its place. `inverse` is that of its own block.
Pivot eliminate(const Algebra& algebra, BlockSystem& system, Node node, const Blocks& inverse);
Pivot eliminate(const Algebra& algebra, BlockSystem& system, Node node);

/// Adds the node's own blocks, and those with its neighbours, to a solution that has theirs.
void substitute(const Algebra& algebra, const Pivot& pivot, BlockSystem& solution);

}  // namespace dojo::transport
