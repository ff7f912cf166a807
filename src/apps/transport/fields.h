// Block-tridiagonal matrices at many energies, as c128[energies, elements]. Each is Hermitian or
// anti-Hermitian, so only its upper triangle is kept.
#pragma once

#include <array>

#include "apps/transport/layout.h"
#include "apps/transport/selected.h"

namespace dojo::transport {

/// G or W.
struct Propagator {
  Array lesser;
  /// The retarded part, less the advanced.
  Array spectral;
};

/// Sigma or P. The retarded part is shift + damping.
struct SelfEnergy {
  Array lesser;
  /// It is anti-Hermitian, and the shift is Hermitian.
  Array damping;
  Array shift;
};

inline constexpr std::array kSelfEnergyParts{&SelfEnergy::lesser, &SelfEnergy::damping,
                                             &SelfEnergy::shift};

/// For this rank's energies and elements, and not yet filled.
Array new_field(const Layout& layout);

/// The places of the upper triangle that this rank keeps.
std::vector<Place> own_places(const Layout& layout);

/// Packs a block, at some of this rank's energies.
void store_blocks(const Layout& layout, const Array& field, Range batch, Place place,
                  const Blocks& blocks);

/// This rank's part of a system's retarded and lesser matrices. The retarded one is negated.
BlockSystem unpack_negated(const Algebra& algebra, const Layout& layout, const SelfEnergy& sigma,
                           Range batch);

/// With a lesser matrix of zeros.
BlockSystem without_sources(const Layout& layout, BlockSystem system);

}  // namespace dojo::transport
