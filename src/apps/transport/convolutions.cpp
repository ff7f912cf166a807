#include "apps/transport/convolutions.h"

#include <bit>

namespace dojo::transport {
namespace {

/// The elements that are transformed together. With the two rows that the Hilbert transform adds,
/// they fill whole vectors. Long ones are fewer, to stay near L2.
constexpr std::int64_t kChunk = 30;
constexpr std::int64_t kChunkOfLongRows = 14;
constexpr std::int64_t kMostShortEnergies = 256;

SelfEnergy new_fields(std::int64_t energies, std::int64_t elements) {
  const std::vector<std::int64_t> shape{energies, elements};
  return {recycled(Type::C128, shape), recycled(Type::C128, shape), recycled(Type::C128, shape)};
}

SelfEnergy by_chunks(const Layout& layout,
                     const std::function<void(Range, const SelfEnergy&)>& fill) {
  const std::int64_t energies = layout.extents().energies;
  SelfEnergy whole = new_fields(energies, layout.transposed_elements().size());
  const std::int64_t size = energies > kMostShortEnergies ? kChunkOfLongRows : kChunk;
  layout.for_each_chunk(size, [&](Range chunk) {
    const SelfEnergy fields = new_fields(energies, chunk.size());
    fill(chunk, fields);
    for (const auto part : kSelfEnergyParts) {
      set_columns(whole.*part, chunk.first, fields.*part);
    }
  });
  return whole;
}

Propagator chunk_of(const Propagator& fields, Range chunk) {
  return {columns_of(fields.lesser, chunk), columns_of(fields.spectral, chunk)};
}

std::vector<Tensor> tensors_of(const Propagator& fields) {
  return {tensor_of(fields.lesser), tensor_of(fields.spectral)};
}

}  // namespace

Convolutions::Convolutions(std::int64_t energies, double spacing, const Options& options)
    : spacing_(spacing),
      length_(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * energies)))),
      transform_(build_library_call("fft", std::to_string(length_), kChunk + 2, options)) {
  const auto add = [&](const std::string& name, const KernelSizes& typical) {
    kernels_.emplace(name, build_kernel(name, options, typical));
  };
  for (const char* name : {"pad_green", "pad_screened", "pad_damping", "crop_polarisation",
                           "crop_self_energy", "crop_shift"}) {
    add(name, {{"C", kChunk}, {"E", 128}, {"L", 256}});
  }
  for (const char* name : {"multiply_bubble", "multiply_scattering", "multiply_hilbert"}) {
    add(name, {{"C", kChunk}, {"L", 256}});
  }
  add("mix", {{"M", 1 << 16}});
}

Array Convolutions::transformed(const std::string& kernel, std::vector<Tensor> arguments,
                                std::vector<std::int64_t> rows) const {
  rows.push_back(length_);
  const Array signals = recycled(Type::C128, rows);
  arguments.push_back(tensor_of(signals));
  kernels_.at(kernel)(arguments);
  const Array result = recycled(Type::C128, {signals.count() / length_, length_});
  transform_({tensor_of(signals.reshaped(result.shape())), tensor_of(result)});
  return result.reshaped(rows);
}

void Convolutions::find_shift(const SelfEnergy& part, double mirror, const Array& constant) const {
  const std::int64_t count = constant.count();
  const Array times =
      transformed("pad_damping", {Tensor(&mirror, {}), tensor_of(part.damping)}, {count + 2});
  const Array sums = transformed("multiply_hilbert", {tensor_of(times)}, {count});
  kernels_.at("crop_shift")({tensor_of(sums), tensor_of(constant), tensor_of(part.shift)});
}

SelfEnergy Convolutions::polarisation(const Layout& layout, const Propagator& g) const {
  return by_chunks(layout, [&](Range chunk, const SelfEnergy& p) {
    const Array times = transformed("pad_green", tensors_of(chunk_of(g, chunk)), {2, chunk.size()});
    const Array sums = transformed("multiply_bubble", {tensor_of(times)}, {chunk.size()});
    kernels_.at("crop_polarisation")(
        {Tensor(&spacing_, {}), tensor_of(sums), tensor_of(p.lesser), tensor_of(p.damping)});
    find_shift(p, 1, Array::zeros(Type::C128, {chunk.size()}));
  });
}

SelfEnergy Convolutions::self_energy(const Layout& layout, const Propagator& g, const Propagator& w,
                                     const Array& coulomb) const {
  return by_chunks(layout, [&](Range chunk, const SelfEnergy& sigma) {
    const std::int64_t count = chunk.size();
    const Propagator green = chunk_of(g, chunk);
    const Array g_times = transformed("pad_green", tensors_of(green), {2, count});
    const Array w_times = transformed("pad_screened", tensors_of(chunk_of(w, chunk)), {count});
    const Array sums =
        transformed("multiply_scattering", {tensor_of(g_times), tensor_of(w_times)}, {2, count});
    const Array fock = recycled(Type::C128, {count});
    kernels_.at("crop_self_energy")(
        {Tensor(&spacing_, {}), tensor_of(sums), tensor_of(green.lesser),
         tensor_of(rows_of(row_of(coulomb, 0), chunk)), tensor_of(sigma.lesser),
         tensor_of(sigma.damping), tensor_of(fock)});
    find_shift(sigma, 0, fock);
  });
}

Array Convolutions::mix(double weight, const SelfEnergy& sigma, const SelfEnergy& target) const {
  Array norms = Array::zeros(Type::F64, {2});
  for (const auto part : kSelfEnergyParts) {
    kernels_.at("mix")({Tensor(&weight, {}), flat_tensor_of(sigma.*part),
                        flat_tensor_of(target.*part), tensor_of(norms)});
  }
  return norms;
}

}  // namespace dojo::transport
