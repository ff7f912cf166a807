#pragma once

#include "apps/transport/arrays.h"
#include "apps/transport/settings.h"

namespace dojo::transport {

/// A Hermitian matrix, as blocks of c128[orbitals, orbitals].
struct Tridiagonal {
  std::vector<Array> diagonal;
  /// From each block to the next, so there is one fewer.
  std::vector<Array> upper;

  /// On the diagonal, or just above it.
  const Array& at(std::int64_t row, std::int64_t column) const {
    return row == column ? diagonal[row] : upper[row];
  }
};

/// Each lead repeats the block at its end, and that block's link.
struct Device {
  Tridiagonal hamiltonian;
  Tridiagonal overlap;
  std::optional<Tridiagonal> coulomb;
  /// f64[blocks, orbitals], without the bias.
  Array potential;
  std::int64_t cells_per_block = 1;

  std::int64_t blocks() const { return std::ssize(hamiltonian.diagonal); }
  std::int64_t orbitals() const { return hamiltonian.diagonal.front().shape()[0]; }
};

Device read_device(const Settings& settings);

Array identity_block(std::int64_t size);

}  // namespace dojo::transport
