// Wannier90's NAME_hr.dat: a comment; the orbitals of a cell; the number of lattice vectors; the
// degeneracy of each; and then lines of `R1 R2 R3 m n real imaginary`.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "apps/transport/arrays.h"

namespace dojo::transport {

/// A lattice seen along one axis, with the couplings across it summed, as at k = 0.
struct Hoppings {
  std::int64_t orbitals = 0;
  /// c128[orbitals, orbitals], from a cell to the one so many further on.
  std::map<std::int64_t, Array> by_distance;

  /// The greatest distance with an element that is not 0, and at least 1.
  std::int64_t reach() const;
  /// Between two runs of `cells` cells, which are `apart` such runs apart. Couplings over more than
  /// `cells` are left out.
  Array block(std::int64_t cells, std::int64_t apart) const;
};

/// With no axis, the file's cells must lie along only one.
Hoppings read_wannier(const std::filesystem::path& path, std::optional<std::int64_t> axis);

}  // namespace dojo::transport
