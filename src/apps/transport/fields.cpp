#include "apps/transport/fields.h"

#include <algorithm>

namespace dojo::transport {
namespace {

enum class Symmetry : std::uint8_t { Hermitian, AntiHermitian };

Complex* start_of(const Layout& layout, const Array& field, std::int64_t energy, Place place) {
  const Extents& extents = layout.extents();
  const std::int64_t block = (place.first - layout.blocks().first) * extents.elements_per_block();
  const std::int64_t link = place.first == place.second ? 0 : extents.triangle();
  return complexes(field) + (energy * field.shape()[1]) + block + link;
}

void unpack_triangle(const Complex* packed, std::int64_t size, Symmetry symmetry, Complex* block) {
  for (std::int64_t row = 0; row < size; ++row) {
    for (std::int64_t column = row; column < size; ++column, ++packed) {
      const Complex mirrored = std::conj(*packed);
      block[(column * size) + row] = symmetry == Symmetry::Hermitian ? mirrored : -mirrored;
      block[(row * size) + column] = *packed;
    }
  }
}

Blocks load_blocks(const Layout& layout, const Array& field, Range batch, Place place,
                   Symmetry symmetry) {
  const std::int64_t size = layout.extents().orbitals;
  Blocks blocks = recycled(Type::C128, {batch.size(), size, size});
  Complex* block = complexes(blocks);
  for (std::int64_t energy = batch.first; energy < batch.end; ++energy, block += size * size) {
    const Complex* const packed = start_of(layout, field, energy, place);
    if (place.first == place.second) {
      unpack_triangle(packed, size, symmetry, block);
    } else {
      std::copy_n(packed, size * size, block);
    }
  }
  return blocks;
}

}  // namespace

Array new_field(const Layout& layout) {
  return recycled(Type::C128, {layout.energies().size(), layout.elements().size()});
}

std::vector<Place> own_places(const Layout& layout) {
  std::vector<Place> places;
  for (Node node = layout.blocks().first; node < layout.blocks().end; ++node) {
    places.emplace_back(node, node);
    if (node + 1 < layout.extents().blocks) places.emplace_back(node, node + 1);
  }
  return places;
}

void store_blocks(const Layout& layout, const Array& field, Range batch, Place place,
                  const Blocks& blocks) {
  const std::int64_t size = layout.extents().orbitals;
  const Complex* source = complexes(blocks);
  for (std::int64_t energy = batch.first; energy < batch.end; ++energy) {
    Complex* packed = start_of(layout, field, energy, place);
    for (std::int64_t row = 0; row < size; ++row, source += size) {
      packed = std::copy(source + (place.first == place.second ? row : 0), source + size, packed);
    }
  }
}

BlockSystem unpack_negated(const Algebra& algebra, const Layout& layout, const SelfEnergy& sigma,
                           Range batch) {
  BlockSystem system;
  for (const Place& place : own_places(layout)) {
    const Blocks shift = load_blocks(layout, sigma.shift, batch, place, Symmetry::Hermitian);
    const Blocks damping =
        load_blocks(layout, sigma.damping, batch, place, Symmetry::AntiHermitian);
    system.lesser[place] = load_blocks(layout, sigma.lesser, batch, place, Symmetry::AntiHermitian);
    system.retarded[place] = algebra.sum(-1, shift, -1, damping);
    if (place.first == place.second) continue;
    system.retarded[{place.second, place.first}] =
        algebra.adjoint(algebra.sum(-1, shift, 1, damping));
  }
  return system;
}

BlockSystem without_sources(const Layout& layout, BlockSystem system) {
  const Blocks zeros = Blocks::zeros(Type::C128, system.retarded.begin()->second.shape());
  for (const Place& place : own_places(layout)) {
    system.lesser[place] = zeros;
  }
  return system;
}

}  // namespace dojo::transport
