// The selected solve of a block-tridiagonal system, which may be split among ranks.
#pragma once

#include "apps/transport/layout.h"
#include "apps/transport/selected.h"

namespace dojo::transport {

struct ChainSolution {
  /// This rank's diagonal blocks, and all their links.
  BlockSystem blocks;
  /// In the order of their elimination, which is from the left if there is one part.
  std::vector<Pivot> pivots;
};

/// `system` has this rank's diagonal blocks, and the links from each to the next. Each part
/// eliminates its interior. They all then solve what is left, and each substitutes back.
ChainSolution solve_chain(const Algebra& algebra, const Layout& layout, BlockSystem system);

}  // namespace dojo::transport
