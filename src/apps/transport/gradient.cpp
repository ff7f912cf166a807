#include "apps/transport/gradient.h"

namespace dojo::transport {

std::map<Place, Blocks> current_response(const Algebra& algebra, const ChainSolution& solution,
                                         const Contacts& contacts, const Occupations& occupations) {
  const std::map<Place, Blocks>& g = solution.blocks.retarded;
  const Node last = std::ssize(solution.pivots) - 1;
  const auto upper = [&](Node node) { return solution.pivots[node].neighbours.front().upper; };

  std::vector<Blocks> last_column(last + 1, g.at({last, last}));
  for (Node node = last - 1; node >= 0; --node) {
    last_column[node] = algebra.product(upper(node), last_column[node + 1], -1);
  }
  const Blocks window = algebra.sum(1, occupations.left, -1, occupations.right);
  // Each contact's `filled` brings a factor of i.
  Blocks path = algebra.product(algebra.product_adjoint(contacts.right.filled, last_column[0], -1),
                                algebra.weighed(window, contacts.left.filled));

  std::map<Place, Blocks> response;
  for (Node column = 0; column <= last; ++column) {
    const Blocks row = algebra.product(path, g.at({column, column}));
    for (Node node = std::max<Node>(column - 1, 0); node <= std::min(column + 1, last); ++node) {
      response[{node, column}] = algebra.product(last_column[node], row);
    }
    if (column < last) path = algebra.product(path, upper(column), -1);
  }
  return response;
}

}  // namespace dojo::transport
