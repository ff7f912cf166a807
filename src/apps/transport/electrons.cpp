#include "apps/transport/electrons.h"

#include <algorithm>

#include "support/error.h"

namespace dojo::transport {
namespace {

/// `inward` is A(device, lead), at a real energy.
Contact contact_through(const Algebra& algebra, const Blocks& inward, const Blocks& surface) {
  const Blocks retarded =
      algebra.product_adjoint(algebra.product(inward, algebra.inverse(surface)), inward);
  return {retarded, algebra.sum_adjoint(-1, retarded, 1, retarded)};
}

bool has_equal_ends(const Tridiagonal& matrix) {
  return matrix.diagonal.front().view() == matrix.diagonal.back().view() &&
         matrix.upper.front().view() == matrix.upper.back().view();
}

}  // namespace

Electrons::Electrons(const Problem& problem)
    : device_(problem.device),
      layout_(problem.layout),
      algebra_(problem.algebra),
      broadening_(problem.settings.broadening) {
  const auto& [settings, device, layout, algebra, spectra] = problem;
  const auto [low, high] = settings.window.value();
  energies_ = spectra.ramp(low, high, layout.extents().energies);
  occupations_ = {spectra.fermi(energies_, settings.left_level(), settings.thermal_energy()),
                  spectra.fermi(energies_, settings.right_level(), settings.thermal_energy())};
  const double shift = settings.has_linear_drop ? settings.bias / 2 : 0;
  potential_ = spectra.with_drop(spectra.ramp(shift, -shift, device.blocks()), device.potential);
  left_potential_ = spectra.ramp(shift, shift, device.orbitals());
  right_potential_ = spectra.ramp(-shift, -shift, device.orbitals());
  if (device.coulomb) kept_contacts_.resize((layout.energies().size() / algebra.batch()) + 1);
}

Array Electrons::energies_at(const Array& all, Range batch) const {
  return rows_of(all, batch.shifted(layout_.energies().first));
}

Occupations Electrons::occupations(Range batch) const {
  return {energies_at(occupations_.left, batch), energies_at(occupations_.right, batch)};
}

void Electrons::for_each_batch(const std::function<void(Range)>& work) const {
  layout_.for_each_batch(algebra_.batch(), [&](Range batch) {
    try {
      work(batch);
    } catch (const Error& error) {
      const std::span<double> energies = reals(energies_at(energies_, batch));
      fail(
          "cannot find G between {:g} and {:g} eV: {}. A state that no lead reaches may lie at one "
          "of these energies; if so, move them a little",
          energies.front(), energies.back(), error.what());
    }
  });
}

Blocks Electrons::pencil_at(Range batch, Place place, double broadening, const Array& rows,
                            const Array& columns) const {
  return algebra_.pencil(energies_at(energies_, batch), broadening,
                         device_.overlap.at(place.first, place.second),
                         device_.hamiltonian.at(place.first, place.second), rows, columns);
}

Surfaces Electrons::lead_surfaces(Range batch, Node block, Node link,
                                  const Array& potential) const {
  const auto lead_at = [&](Range energies, double broadening) {
    const auto at = [&](Place place, double imaginary) {
      return pencil_at(energies, place, imaginary, potential, potential);
    };
    return Lead{at({block, block}, broadening), at({link, link + 1}, broadening),
                algebra_.adjoint(at({link, link + 1}, -broadening))};
  };
  const Lead lead = lead_at(batch, broadening_);
  if (const auto surfaces = decimate_accurately(algebra_, lead)) return *surfaces;

  // The slower way is taken one energy at a time, and only where it is needed.
  const Surfaces all{recycled(Type::C128, lead.diagonal.shape()),
                     recycled(Type::C128, lead.diagonal.shape())};
  for (std::int64_t row = 0; row < batch.size(); ++row) {
    const Surfaces one = surfaces_by_continuation(algebra_, broadening_, [&](double broadening) {
      return lead_at({batch.first + row, batch.first + row + 1}, broadening);
    });
    std::copy_n(complexes(one.left), one.left.count(), complexes(row_of(all.left, row)));
    std::copy_n(complexes(one.right), one.right.count(), complexes(row_of(all.right, row)));
  }
  return all;
}

Contacts Electrons::find_contacts(Range batch) const {
  const Node last = device_.blocks() - 1;
  Contacts contacts;
  std::optional<Surfaces> surfaces;
  if (layout_.blocks().holds(0)) {
    surfaces = lead_surfaces(batch, 0, 0, left_potential_);
    const Blocks link = pencil_at(batch, {0, 1}, 0, left_potential_, left_potential_);
    contacts.left = contact_through(algebra_, algebra_.adjoint(link), surfaces->left);
  }
  if (layout_.blocks().holds(last)) {
    const bool is_same_lead = reals(left_potential_)[0] == reals(right_potential_)[0] &&
                              has_equal_ends(device_.hamiltonian) &&
                              has_equal_ends(device_.overlap);
    if (!surfaces || !is_same_lead)
      surfaces = lead_surfaces(batch, last, last - 1, right_potential_);
    const Blocks link = pencil_at(batch, {last - 1, last}, 0, right_potential_, right_potential_);
    contacts.right = contact_through(algebra_, link, surfaces->right);
  }
  return contacts;
}

Contacts Electrons::contacts(Range batch) const {
  if (kept_contacts_.empty()) return find_contacts(batch);
  std::optional<Contacts>& kept = kept_contacts_[batch.first / algebra_.batch()];
  if (!kept) kept = find_contacts(batch);
  return *kept;
}

BlockSystem Electrons::closed_system(Range batch, const SelfEnergy* sigma) const {
  BlockSystem system;
  if (sigma != nullptr) system = unpack_negated(algebra_, layout_, *sigma, batch);
  const auto add = [&](Place place, const Blocks& blocks) {
    Blocks& total = system.retarded[place];
    total = sigma == nullptr ? blocks : algebra_.sum(1, total, 1, blocks);
  };
  for (const auto& [row, column] : own_places(layout_)) {
    const Blocks blocks =
        pencil_at(batch, {row, column}, 0, row_of(potential_, row), row_of(potential_, column));
    add({row, column}, blocks);
    if (row != column) add({column, row}, algebra_.adjoint(blocks));
  }
  return sigma == nullptr ? without_sources(layout_, std::move(system)) : system;
}

ChainSolution Electrons::solve(BlockSystem system, const Contacts& contacts,
                               const Occupations& occupations) const {
  const auto attach = [&](Node node, const Contact& contact, const Array& occupation) {
    if (!contact.is_here()) return;
    Blocks& retarded = system.retarded.at({node, node});
    Blocks& lesser = system.lesser.at({node, node});
    retarded = algebra_.sum(1, retarded, -1, contact.retarded);
    lesser = algebra_.sum(1, lesser, 1, algebra_.weighed(occupation, contact.filled));
  };
  attach(0, contacts.left, occupations.left);
  attach(device_.blocks() - 1, contacts.right, occupations.right);
  return solve_chain(algebra_, layout_, std::move(system));
}

Propagator Electrons::propagate(const SelfEnergy& sigma) const {
  Propagator g{new_field(layout_), new_field(layout_)};
  for_each_batch([&](Range batch) {
    const BlockSystem solution =
        solve(closed_system(batch, &sigma), contacts(batch), occupations(batch)).blocks;
    for (const Place& place : own_places(layout_)) {
      const auto [row, column] = place;
      store_blocks(layout_, g.lesser, batch, place, lesser_at(algebra_, solution, row, column));
      store_blocks(layout_, g.spectral, batch, place, spectral_at(algebra_, solution, row, column));
    }
  });
  return g;
}

}  // namespace dojo::transport
