#include "apps/transport/spectra.h"

namespace dojo::transport {

Spectra::Spectra(const Options& options)
    : ramp_(build_kernel("ramp", options, {{"N", 256}})),
      add_drop_(build_kernel("add_drop", options, {{"K", 32}, {"N", 32}})),
      fermi_(build_kernel("fermi", options, {{"E", 256}})),
      total_(build_kernel("total", options, {{"A", 4}, {"K", 32}, {"C", 32}})) {}

Array Spectra::ramp(double first, double last, std::int64_t count) const {
  Array result(Type::F64, {count});
  ramp_({Tensor(&first, {}), Tensor(&last, {}), tensor_of(result)});
  return result;
}

Array Spectra::with_drop(const Array& drop, const Array& potential) const {
  Array result(Type::F64, potential.shape());
  add_drop_({tensor_of(drop), tensor_of(potential), tensor_of(result)});
  return result;
}

Array Spectra::fermi(const Array& energies, double level, double thermal_energy) const {
  Array result(Type::F64, energies.shape());
  fermi_({tensor_of(energies), {&level, {}}, {&thermal_energy, {}}, tensor_of(result)});
  return result;
}

Array Spectra::total(const Array& array, std::size_t axis, double scale) const {
  std::vector<std::int64_t> shape = array.shape();
  const std::int64_t terms = shape[axis];
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  Array result(Type::F64, shape);
  std::int64_t before = 1;
  for (const std::int64_t size : std::span(shape).first(axis)) {
    before *= size;
  }
  const std::int64_t after = result.count() / before;
  total_({Tensor(&scale, {}), tensor_of(array.reshaped({before, terms, after})),
          tensor_of(result.reshaped({before, after}))});
  return result;
}

}  // namespace dojo::transport
