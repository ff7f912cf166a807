// Which rank holds what. The device is cut into parts, and the energies are shared among groups;
// each rank has one part at one group's energies.
#pragma once

#include <functional>

#include "apps/transport/ranks.h"

namespace dojo::transport {

struct Extents {
  std::int64_t energies = 0;
  std::int64_t blocks = 0;
  std::int64_t orbitals = 0;

  /// Of a block, as fields.h packs them: a triangle of its own, then its link to the next.
  std::int64_t triangle() const { return orbitals * (orbitals + 1) / 2; }
  std::int64_t elements_per_block() const { return triangle() + (orbitals * orbitals); }
  std::int64_t elements() const { return (blocks * elements_per_block()) - (orbitals * orbitals); }
};

class Layout {
 public:
  /// Fails unless the ranks, the energies and the blocks can be so divided.
  Layout(const Ranks& ranks, const Extents& extents, int parts, int threads);

  const Ranks& ranks() const { return ranks_; }
  const Extents& extents() const { return extents_; }
  int parts() const { return parts_; }
  int part() const { return ranks_.rank() % parts_; }
  /// Of another part, at this rank's energies.
  int rank_of_part(int part) const { return rank_of(group(), part); }

  Range energies_of(int rank) const;
  Range blocks_of(int rank) const;
  Range elements_of(int rank) const;
  Range energies() const { return energies_of(ranks_.rank()); }
  Range blocks() const { return blocks_of(ranks_.rank()); }
  Range elements() const { return elements_of(ranks_.rank()); }
  /// Of this rank's elements, counted from its first, those that it takes along all energies.
  Range transposed_elements() const { return share_of_elements(group()); }

  /// The all-to-all transposes: from [its energies, its elements] to [all energies, its transposed
  /// elements], and back.
  Array by_element(const Array& by_energy) const;
  Array by_energy(const Array& by_element) const;
  /// Joins each rank's [its energies, its blocks, ...] on the first rank. The others get nothing.
  Array collect(const Array& own) const;

  /// Calls `work` on threads, for runs of this rank's energies that are counted from its first.
  void for_each_batch(std::int64_t batch, const std::function<void(Range)>& work) const;
  /// The same for runs of its transposed elements.
  void for_each_chunk(std::int64_t chunk, const std::function<void(Range)>& work) const;

 private:
  int groups() const { return ranks_.size() / parts_; }
  int group() const { return ranks_.rank() / parts_; }
  int rank_of(int group, int part) const { return (group * parts_) + part; }
  Range share_of_elements(int group) const;

  Ranks ranks_;
  Extents extents_;
  int parts_;
  int threads_;
};

}  // namespace dojo::transport
