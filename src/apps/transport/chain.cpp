#include "apps/transport/chain.h"

#include <optional>
#include <ranges>

#include "dojo/error.h"

namespace dojo::transport {
namespace {

/// Errors grow as the square of this.
constexpr double kLargestGrowth = 1e4;

/// A stretch that touches no lead has sharp levels, and near one its pivot is nearly singular.
std::optional<Blocks> safe_inverse(const Algebra& algebra, const BlockSystem& system, Node node) {
  try {
    Blocks inverse = algebra.inverse(system.retarded.at({node, node}));
    const Blocks growth = algebra.product(inverse, system.retarded.at({node, node + 1}));
    if (algebra.norm(growth) < kLargestGrowth) return inverse;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// A node with no safe pivot stays for the reduced system, as those at a cut do.
std::vector<Pivot> eliminate_interior(const Algebra& algebra, const Layout& layout,
                                      BlockSystem& system) {
  const Range own = layout.blocks();
  std::vector<Pivot> pivots;
  for (Node step = 0; step + 1 < own.size(); ++step) {
    if (layout.part() == 0) {
      pivots.push_back(eliminate(algebra, system, step));
    } else if (layout.part() + 1 == layout.parts()) {
      pivots.push_back(eliminate(algebra, system, own.last() - step));
    } else if (const Node node = own.first + step; step > 0) {
      if (const auto inverse = safe_inverse(algebra, system, node)) {
        pivots.push_back(eliminate(algebra, system, node, *inverse));
      }
    }
  }
  return pivots;
}

/// The nodes of every part that are not eliminated.
std::vector<Node> remaining_nodes(const Layout& layout, const std::vector<Pivot>& pivots) {
  const Array is_gone = Array::zeros(Type::U8, {layout.extents().blocks});
  for (const Pivot& pivot : pivots) {
    is_gone.set_integer(pivot.node, 1);
  }
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  for (int part = 0; part < layout.parts(); ++part) {
    if (part == layout.part()) continue;
    const int rank = layout.rank_of_part(part);
    sends.push_back({rank, rows_of(is_gone, layout.blocks())});
    receives.push_back({rank, rows_of(is_gone, layout.blocks_of(rank))});
  }
  layout.ranks().exchange(sends, receives);
  std::vector<Node> nodes;
  for (Node node = 0; node < is_gone.count(); ++node) {
    if (is_gone.integer(node) == 0) nodes.push_back(node);
  }
  return nodes;
}

/// Gives every part the blocks that the others have left. A link is its left node's.
void share_reduced_system(const Layout& layout, const std::vector<Node>& nodes,
                          BlockSystem& system) {
  const std::vector<std::int64_t> shape = system.retarded.begin()->second.shape();
  std::vector<Parcel> sends;
  std::vector<Parcel> receives;
  const auto share = [&](std::map<Place, Blocks>& matrix, Node row, Node column) {
    const Node owner = std::min(row, column);
    for (int part = 0; part < layout.parts(); ++part) {
      if (part == layout.part()) continue;
      const int rank = layout.rank_of_part(part);
      if (layout.blocks().holds(owner)) sends.push_back({rank, matrix.at({row, column})});
      if (layout.blocks_of(rank).holds(owner)) {
        receives.push_back({rank, matrix[{row, column}] = recycled(Type::C128, shape)});
      }
    }
  };
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    share(system.retarded, nodes[at], nodes[at]);
    share(system.lesser, nodes[at], nodes[at]);
    if (at == 0) continue;
    share(system.retarded, nodes[at - 1], nodes[at]);
    share(system.retarded, nodes[at], nodes[at - 1]);
    share(system.lesser, nodes[at - 1], nodes[at]);
  }
  layout.ranks().exchange(sends, receives);
}

}  // namespace

ChainSolution solve_chain(const Algebra& algebra, const Layout& layout, BlockSystem system) {
  ChainSolution solution;
  solution.pivots = eliminate_interior(algebra, layout, system);
  const std::vector<Node> nodes = remaining_nodes(layout, solution.pivots);
  share_reduced_system(layout, nodes, system);
  for (const Node node : nodes) {
    solution.pivots.push_back(eliminate(algebra, system, node));
  }
  for (const Pivot& pivot : std::views::reverse(solution.pivots)) {
    substitute(algebra, pivot, solution.blocks);
  }
  return solution;
}

}  // namespace dojo::transport
