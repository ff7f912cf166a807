#include "apps/transport/screening.h"

#include <algorithm>

#include "apps/transport/chain.h"
#include "apps/transport/leads.h"

namespace dojo::transport {
namespace {

/// Which half of the rows, and of the columns.
struct Quadrant {
  std::int64_t row = 0;
  std::int64_t column = 0;
};
constexpr Quadrant kTopLeft{0, 0};
constexpr Quadrant kTopRight{0, 1};
constexpr Quadrant kBottomLeft{1, 0};
constexpr Quadrant kBottomRight{1, 1};

/// Calls `visit` with the start of each row of `part`, and of its place in `whole`.
template <class Visit>
void pair_rows(const Blocks& whole, Quadrant quadrant, const Blocks& part, Visit visit) {
  const std::int64_t size = part.shape()[1];
  for (std::int64_t energy = 0; energy < part.shape()[0]; ++energy) {
    Complex* outer = complexes(whole) + (((2 * energy) + quadrant.row) * 2 * size * size) +
                     (quadrant.column * size);
    Complex* inner = complexes(part) + (energy * size * size);
    for (std::int64_t row = 0; row < size; ++row, outer += 2 * size, inner += size) {
      visit(outer, inner, size);
    }
  }
}

Blocks with_quadrant(Blocks whole, Quadrant quadrant, const Blocks& part) {
  pair_rows(whole, quadrant, part, [](Complex* outer, const Complex* inner, std::int64_t size) {
    std::copy_n(inner, size, outer);
  });
  return whole;
}

Blocks quadrant_of(const Blocks& whole, Quadrant quadrant) {
  const std::int64_t half = whole.shape()[1] / 2;
  Blocks part = recycled(Type::C128, {whole.shape()[0], half, half});
  pair_rows(whole, quadrant, part, [](const Complex* outer, Complex* inner, std::int64_t size) {
    std::copy_n(outer, size, inner);
  });
  return part;
}

}  // namespace

Screening::Screening(const Tridiagonal& coulomb, const Layout& layout, const Algebra& algebra,
                     const Algebra& doubled)
    : layout_(layout), algebra_(algebra), doubled_(doubled) {
  const std::int64_t size = 2 * layout.extents().orbitals;
  const auto add = [&](Place place, const Blocks& negated) {
    const Array rest =
        place.first == place.second ? identity_block(size) : Array::zeros(Type::C128, {size, size});
    bare_[place] = row_of(with_quadrant(repeated(rest, 1), kTopRight, negated), 0);
  };
  for (const auto& [row, column] : own_places(layout)) {
    const Blocks block = repeated(coulomb.at(row, column), 1);
    add({row, column}, algebra.sum(-1, block, 0, block));
    if (row != column) add({column, row}, algebra.adjoint(block, -1));
  }
}

BlockSystem Screening::doubled_system(const SelfEnergy& polarisation, Range batch) const {
  BlockSystem system = unpack_negated(algebra_, layout_, polarisation, batch);
  for (auto& [place, blocks] : system.retarded) {
    blocks = with_quadrant(repeated(bare_.at(place), batch.size()), kBottomLeft, blocks);
  }
  const std::vector<std::int64_t>& shape = system.retarded.begin()->second.shape();
  for (auto& [place, blocks] : system.lesser) {
    const Blocks zeros = recycled(Type::C128, shape);
    std::ranges::fill(reals(zeros), 0.0);
    blocks = with_quadrant(zeros, kBottomRight, blocks);
  }
  return system;
}

/// The lead repeats the end's own blocks, so the end is one more surface of it.
void Screening::attach_lead(BlockSystem& system, Node end, Node inner) const {
  const Blocks& inward = system.retarded.at({end, inner});
  const Blocks& outward = system.retarded.at({inner, end});
  Blocks& retarded = system.retarded.at({end, end});
  Blocks& lesser = system.lesser.at({end, end});
  retarded = decimate(doubled_, {retarded, inward, outward}).left;
  const Blocks step = doubled_.product(outward, doubled_.inverse(retarded));
  const Blocks half = doubled_.product(step, lesser_at(doubled_, system, end, inner), -2, lesser);
  lesser = solve_lyapunov(doubled_, step, doubled_.sum_adjoint(0.5, half, -0.5, half));
}

Propagator Screening::screen(const SelfEnergy& polarisation) const {
  Propagator w{new_field(layout_), new_field(layout_)};
  const Node last = layout_.extents().blocks - 1;
  layout_.for_each_batch(doubled_.batch(), [&](Range batch) {
    BlockSystem system = doubled_system(polarisation, batch);
    if (layout_.blocks().holds(0)) attach_lead(system, 0, 1);
    if (layout_.blocks().holds(last)) attach_lead(system, last, last - 1);
    const BlockSystem solution = solve_chain(doubled_, layout_, std::move(system)).blocks;
    for (const Place& place : own_places(layout_)) {
      const auto [row, column] = place;
      const Blocks retarded = quadrant_of(solution.retarded.at(place), kTopRight);
      const Blocks mirrored = quadrant_of(solution.retarded.at({column, row}), kTopRight);
      store_blocks(layout_, w.spectral, batch, place,
                   algebra_.sum_adjoint(1, retarded, -1, mirrored));
      store_blocks(layout_, w.lesser, batch, place,
                   quadrant_of(lesser_at(doubled_, solution, row, column), kTopLeft));
    }
  });
  return w;
}

}  // namespace dojo::transport
