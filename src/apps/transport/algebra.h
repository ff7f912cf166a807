#pragma once

#include "apps/transport/arrays.h"
#include "apps/transport/kernels.h"

namespace dojo::transport {

/// One square block of a matrix at each of a few energies: c128[energies, size, size]. Once made,
/// it is never changed.
using Blocks = Array;

/// Arithmetic on blocks of one size. In the comments, ' is the adjoint.
class Algebra {
 public:
  Algebra(std::int64_t size, const Options& options);

  /// How many energies to take at once, so that calls are long enough and their blocks stay in L2.
  std::int64_t batch() const { return batch_; }

  /// alpha a b, and then that plus c.
  Blocks product(const Blocks& a, const Blocks& b, double alpha = 1) const;
  Blocks product(const Blocks& a, const Blocks& b, double alpha, const Blocks& c) const;
  /// The same with b'.
  Blocks product_adjoint(const Blocks& a, const Blocks& b, double alpha = 1) const;
  Blocks product_adjoint(const Blocks& a, const Blocks& b, double alpha, const Blocks& c) const;
  Blocks inverse(const Blocks& a) const;

  /// alpha a + beta b, of any arrays.
  Array sum(double alpha, const Array& a, double beta, const Array& b) const;
  /// alpha a + beta b'.
  Blocks sum_adjoint(double alpha, const Blocks& a, double beta, const Blocks& b) const;
  Blocks adjoint(const Blocks& a, double alpha = 1) const { return sum_adjoint(0, a, alpha, a); }
  /// With a weight for each energy.
  Blocks weighed(const Array& weights, const Blocks& a) const;
  /// Frobenius', over all the energies.
  double norm(const Blocks& a) const;

  /// (E + i broadening) s - h, where s and h are single blocks, under a potential on each orbital.
  Blocks pencil(const Array& energies, double broadening, const Array& s, const Array& h,
                const Array& rows, const Array& columns) const;
  /// Adds the real part of the diagonal of alpha a b' to f64[energies, size].
  void add_diagonal(Complex alpha, const Blocks& a, const Blocks& b, const Array& total) const;

 private:
  std::int64_t batch_;
  Kernel multiply_;
  Kernel multiply_adjoint_;
  Kernel invert_;
  Kernel add_;
  Kernel add_adjoint_;
  Kernel weigh_;
  Kernel squared_norm_;
  Kernel pencil_;
  Kernel add_diagonal_;
};

/// A single block, at each of `energies`.
Blocks repeated(const Array& block, std::int64_t energies);

}  // namespace dojo::transport
