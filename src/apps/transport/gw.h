// The self-consistent loop: G, P, W and Sigma.
#pragma once

#include "apps/transport/convolutions.h"
#include "apps/transport/electrons.h"
#include "apps/transport/screening.h"

namespace dojo::transport {

/// What GW needs, beyond the kernels of a ballistic run.
struct GwKernels {
  Algebra doubled;
  Convolutions convolutions;
};

class GwLoop {
 public:
  GwLoop(const Problem& problem, const Electrons& electrons, const GwKernels& kernels);

  /// Updates `sigma`. Returns the residual: how far it was from its new value, relative to that.
  double iterate(const SelfEnergy& sigma) const;

 private:
  Propagator by_element(Propagator fields) const;
  SelfEnergy by_energy(SelfEnergy fields) const;
  Propagator screen(const SelfEnergy& polarisation) const;
  SelfEnergy new_self_energy(const SelfEnergy& sigma) const;

  const Problem& problem_;
  const Layout& layout_;
  const Electrons& electrons_;
  const Convolutions& convolutions_;
  Screening screening_;
  /// At this rank's transposed elements.
  Array coulomb_;
};

}  // namespace dojo::transport
