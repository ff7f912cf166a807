#include "apps/transport/gw.h"

#include <cmath>

#include "support/error.h"

namespace dojo::transport {

GwLoop::GwLoop(const Problem& problem, const Electrons& electrons, const GwKernels& kernels)
    : problem_(problem),
      layout_(problem.layout),
      electrons_(electrons),
      convolutions_(kernels.convolutions),
      screening_(problem.device.coulomb.value(), layout_, problem.algebra, kernels.doubled) {
  const Layout& layout = problem.layout;
  const Tridiagonal& coulomb = problem.device.coulomb.value();
  const Array packed(Type::C128, {1, layout.elements().size()});
  for (const Place& place : own_places(layout)) {
    store_blocks(layout, packed, {0, 1}, place, coulomb.at(place.first, place.second));
  }
  coulomb_ = columns_of(packed, layout.transposed_elements());
}

Propagator GwLoop::by_element(Propagator fields) const {
  fields.lesser = layout_.by_element(fields.lesser);
  fields.spectral = layout_.by_element(fields.spectral);
  return fields;
}

SelfEnergy GwLoop::by_energy(SelfEnergy fields) const {
  for (const auto part : kSelfEnergyParts) {
    fields.*part = layout_.by_energy(fields.*part);
  }
  return fields;
}

Propagator GwLoop::screen(const SelfEnergy& polarisation) const {
  try {
    return screening_.screen(polarisation);
  } catch (const Error& error) {
    fail("cannot find W: {}. Check the Coulomb matrix, add energies, or lower gw.mixing",
         error.what());
  }
}

SelfEnergy GwLoop::new_self_energy(const SelfEnergy& sigma) const {
  const Propagator g = by_element(electrons_.propagate(sigma));
  const Propagator w = by_element(screen(by_energy(convolutions_.polarisation(layout_, g))));
  return convolutions_.self_energy(layout_, g, w, coulomb_);
}

double GwLoop::iterate(const SelfEnergy& sigma) const {
  const SelfEnergy target = by_energy(new_self_energy(sigma));
  const Array own_norms = convolutions_.mix(problem_.settings.gw.mixing, sigma, target);
  const Array norms = problem_.spectra.total(layout_.ranks().gather_all(own_norms), 0);
  const double change = reals(norms)[0];
  return change == 0 ? 0 : std::sqrt(change / reals(norms)[1]);
}

}  // namespace dojo::transport
