#pragma once

#include "apps/transport/arrays.h"
#include "apps/transport/kernels.h"

namespace dojo::transport {

/// Arithmetic on real arrays, before the solves and after them.
class Spectra {
 public:
  explicit Spectra(const Options& options);

  /// Evenly spaced.
  Array ramp(double first, double last, std::int64_t count) const;
  /// With a value of `drop` added to each row.
  Array with_drop(const Array& drop, const Array& potential) const;
  Array fermi(const Array& energies, double level, double thermal_energy) const;
  /// The sum along an axis, times `scale`.
  Array total(const Array& array, std::size_t axis, double scale = 1) const;

 private:
  Kernel ramp_;
  Kernel add_drop_;
  Kernel fermi_;
  Kernel total_;
};

}  // namespace dojo::transport
