// The equations of G: the device at each energy, opened to its leads.
#pragma once

#include "apps/transport/chain.h"
#include "apps/transport/fields.h"
#include "apps/transport/leads.h"
#include "apps/transport/problem.h"

namespace dojo::transport {

/// A lead as the device feels it. It is empty on a rank that lacks that end.
struct Contact {
  Blocks retarded;
  /// i Gamma: the lesser self-energy that it would have if it were full.
  Blocks filled;

  bool is_here() const { return retarded.data() != nullptr; }
};

struct Contacts {
  Contact left;
  Contact right;
};

/// Of each lead, at each energy of a batch.
struct Occupations {
  Array left;
  Array right;
};

/// A `batch` is a run of this rank's energies, counted from its first.
class Electrons {
 public:
  explicit Electrons(const Problem& problem);

  /// All of them, not only this rank's.
  const Array& energies() const { return energies_; }
  /// With the bias.
  const Array& potential() const { return potential_; }
  Occupations occupations(Range batch) const;

  /// Calls `work` for each, and adds its energies to any error.
  void for_each_batch(const std::function<void(Range)>& work) const;
  /// For GW they are kept, since the leads do not interact.
  Contacts contacts(Range batch) const;
  /// E S - H - Sigma, and Sigma's lesser part, without the contacts. `sigma` may be null.
  BlockSystem closed_system(Range batch, const SelfEnergy* sigma) const;
  ChainSolution solve(BlockSystem system, const Contacts& contacts,
                      const Occupations& occupations) const;
  Propagator propagate(const SelfEnergy& sigma) const;

 private:
  Array energies_at(const Array& all, Range batch) const;
  Blocks pencil_at(Range batch, Place place, double broadening, const Array& rows,
                   const Array& columns) const;
  Surfaces lead_surfaces(Range batch, Node block, Node link, const Array& potential) const;
  Contacts find_contacts(Range batch) const;

  const Device& device_;
  const Layout& layout_;
  const Algebra& algebra_;
  double broadening_;
  Array energies_;
  Occupations occupations_;
  Array potential_;
  Array left_potential_;
  Array right_potential_;
  /// For each batch, which only one thread has at a time.
  mutable std::vector<std::optional<Contacts>> kept_contacts_;
};

}  // namespace dojo::transport
