#include "apps/transport/selected.h"

namespace dojo::transport {
namespace {

std::vector<Node> neighbours_of(const BlockSystem& system, Node node) {
  std::vector<Node> nodes;
  for (auto at = system.retarded.lower_bound({node, 0});
       at != system.retarded.end() && at->first.first == node; ++at) {
    if (at->first.second != node) nodes.push_back(at->first.second);
  }
  return nodes;
}

void subtract_product(const Algebra& algebra, std::map<Place, Blocks>& matrix, Place place,
                      const Blocks& a, const Blocks& b) {
  const auto old = matrix.find(place);
  Blocks result =
      old == matrix.end() ? algebra.product(a, b, -1) : algebra.product(a, b, -1, old->second);
  matrix[place] = std::move(result);
}

/// B(j, k) gains -l(j) c(k) + (l(k) B(i, j))', where l is `lower` and c is `source`.
void pass_on_sources(const Algebra& algebra, BlockSystem& system, const Pivot& pivot,
                     const std::vector<Blocks>& links) {
  for (std::size_t at = 0; at < links.size(); ++at) {
    const Pivot::Neighbour& one = pivot.neighbours[at];
    Blocks& own = system.lesser.at({one.node, one.node});
    const Blocks half =
        algebra.product(one.lower, algebra.sum(1, links[at], 1, one.source), -1, own);
    // The old block is anti-Hermitian, so it comes through whole.
    own = algebra.sum_adjoint(0.5, half, -0.5, half);
    for (const Pivot::Neighbour& other : std::span(pivot.neighbours).subspan(at + 1)) {
      // Along a chain, two neighbours of a node are not yet coupled.
      system.lesser[{one.node, other.node}] = algebra.sum_adjoint(
          -1, algebra.product(one.lower, other.source), 1, algebra.product(other.lower, links[at]));
    }
  }
}

void substitute_retarded(const Algebra& algebra, const Pivot& pivot, std::map<Place, Blocks>& g) {
  const Node node = pivot.node;
  g[{node, node}] = pivot.inverse;
  for (const Pivot::Neighbour& one : pivot.neighbours) {
    for (const Pivot::Neighbour& other : pivot.neighbours) {
      subtract_product(algebra, g, {node, one.node}, other.upper, g.at({other.node, one.node}));
      subtract_product(algebra, g, {one.node, node}, g.at({one.node, other.node}), other.lower);
    }
    subtract_product(algebra, g, {node, node}, one.upper, g.at({one.node, node}));
  }
}

void substitute_lesser(const Algebra& algebra, const Pivot& pivot, BlockSystem& solution) {
  const Node node = pivot.node;
  Blocks own = algebra.product_adjoint(algebra.product(pivot.inverse, pivot.source), pivot.inverse);
  for (const Pivot::Neighbour& one : pivot.neighbours) {
    Blocks reach;
    for (const Pivot::Neighbour& other : pivot.neighbours) {
      const Blocks& g = solution.retarded.at({one.node, other.node});
      reach = reach.data() == nullptr ? algebra.product_adjoint(other.source, g)
                                      : algebra.product_adjoint(other.source, g, 1, reach);
    }
    const Blocks direct = algebra.product(pivot.inverse, reach);
    Blocks link = direct;
    for (const Pivot::Neighbour& other : pivot.neighbours) {
      link = algebra.product(other.upper, lesser_at(algebra, solution, other.node, one.node), -1,
                             link);
    }
    own = algebra.product_adjoint(algebra.sum(1, direct, 1, link), one.upper, -1, own);
    solution.lesser[{node, one.node}] = link;
  }
  solution.lesser[{node, node}] = algebra.sum_adjoint(0.5, own, -0.5, own);
}

}  // namespace

Blocks lesser_at(const Algebra& algebra, const BlockSystem& system, Node row, Node column) {
  const auto found = system.lesser.find({row, column});
  if (found != system.lesser.end()) return found->second;
  return algebra.adjoint(system.lesser.at({column, row}), -1);
}

Blocks spectral_at(const Algebra& algebra, const BlockSystem& solution, Node row, Node column) {
  return algebra.sum_adjoint(1, solution.retarded.at({row, column}), -1,
                             solution.retarded.at({column, row}));
}

Pivot eliminate(const Algebra& algebra, BlockSystem& system, Node node, const Blocks& inverse) {
  Pivot pivot{node, inverse, system.lesser.at({node, node})};
  const std::vector<Node> nodes = neighbours_of(system, node);
  std::vector<Blocks> links;
  for (const Node one : nodes) {
    const Blocks lower = algebra.product(system.retarded.at({one, node}), inverse);
    for (const Node other : nodes) {
      subtract_product(algebra, system.retarded, {one, other}, lower,
                       system.retarded.at({node, other}));
    }
    links.push_back(lesser_at(algebra, system, node, one));
    const Blocks upper = algebra.product(inverse, system.retarded.at({node, one}));
    const Blocks source = algebra.product_adjoint(pivot.source, lower, -1, links.back());
    pivot.neighbours.push_back({one, lower, upper, source});
  }
  pass_on_sources(algebra, system, pivot, links);
  for (std::map<Place, Blocks>* matrix : {&system.retarded, &system.lesser}) {
    matrix->erase({node, node});
    for (const Node one : nodes) {
      matrix->erase({node, one});
      matrix->erase({one, node});
    }
  }
  return pivot;
}

Pivot eliminate(const Algebra& algebra, BlockSystem& system, Node node) {
  return eliminate(algebra, system, node, algebra.inverse(system.retarded.at({node, node})));
}

void substitute(const Algebra& algebra, const Pivot& pivot, BlockSystem& solution) {
  substitute_retarded(algebra, pivot, solution.retarded);
  substitute_lesser(algebra, pivot, solution);
}

}  // namespace dojo::transport
