// The steps of GW that run along energy. Their fields are transposed: see Layout::by_element().
#pragma once

#include "apps/transport/fields.h"

namespace dojo::transport {

class Convolutions {
 public:
  Convolutions(std::int64_t energies, double spacing, const Options& options);

  SelfEnergy polarisation(const Layout& layout, const Propagator& g) const;
  /// `coulomb` is a field of one row.
  SelfEnergy self_energy(const Layout& layout, const Propagator& g, const Propagator& w,
                         const Array& coulomb) const;
  /// Moves `sigma` part of the way to `target`. Returns the squared norms of the whole way and of
  /// the target, as f64[2].
  Array mix(double weight, const SelfEnergy& sigma, const SelfEnergy& target) const;

 private:
  /// Calls a kernel whose result has `rows` and then the transform's length, and transforms that.
  Array transformed(const std::string& kernel, std::vector<Tensor> arguments,
                    std::vector<std::int64_t> rows) const;
  /// Fills in the shift from the damping.
  void find_shift(const SelfEnergy& part, double mirror, const Array& constant) const;

  double spacing_;
  std::int64_t length_;
  Kernel transform_;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace dojo::transport
