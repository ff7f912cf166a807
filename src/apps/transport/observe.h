// What can be measured, from G.
#pragma once

#include "apps/transport/electrons.h"

namespace dojo::transport {

/// All are f64. A cut lies before each block, and after the last.
struct Observables {
  /// [energies], in eV.
  Array energies;
  /// [energies]. Under GW, that of the electrons which are not scattered.
  Array transmission;
  /// [energies] and [energies, blocks]: states of one spin, for each eV and cell.
  Array dos;
  Array local_dos;
  /// [blocks, orbitals]: the potential in eV, and the electrons within the window of energies.
  Array potential;
  Array charge;
  /// [energies, cuts], in units of 2e/h; and [cuts], in amperes. Electrons going right count up.
  Array spectral_current;
  Array currents;
  /// [blocks, orbitals]: the slope of the current in the potential, in amperes for each eV.
  std::optional<Array> gradient;
};

/// Only the first rank gets them. `sigma` is null for a ballistic device.
std::optional<Observables> observe(const Problem& problem, const Electrons& electrons,
                                   const SelfEnergy* sigma, bool finds_gradient, const Tell& tell);

}  // namespace dojo::transport
