#include "apps/transport/device.h"

#include <algorithm>
#include <cmath>

#include "apps/transport/overlap.h"
#include "apps/transport/wannier.h"
#include "support/error.h"
#include "support/npy.h"
#include "support/text.h"

namespace dojo::transport {
namespace {

/// Of a block's largest element. It lets through what was stored in single precision.
constexpr double kAllowedAsymmetry = 1e-5;

/// Blocks as they are given: a stack of them, or one that repeats.
struct GivenBlocks {
  std::filesystem::path path;
  Array array;

  bool repeats() const { return array.shape().size() == 2; }
  std::int64_t orbitals() const { return array.shape().back(); }
};

struct GivenMatrix {
  GivenBlocks diagonal;
  GivenBlocks upper;
};

Array as_complex(const std::filesystem::path& path, const Array& array) {
  Array result = Array::zeros(Type::C128, array.shape());
  const std::int64_t parts = is_complex(array.type()) ? 2 : 1;
  const Array numbers = array.parts();
  const std::span<double> target = reals(result);
  for (std::int64_t at = 0, count = numbers.count(); at < count; ++at) {
    const double number = numbers.real(at);
    if (!std::isfinite(number)) fail("{} has {} in element {}", path.string(), number, at / parts);
    target[at * 2 / parts] = number;
  }
  return result;
}

GivenBlocks read_blocks(const std::filesystem::path& path) {
  const Array array = read_npy(path);
  const std::vector<std::int64_t>& shape = array.shape();
  const bool has_rank = shape.size() == 2 || shape.size() == 3;
  if (!has_rank || shape.back() != shape[shape.size() - 2] || array.count() == 0) {
    fail("{} has the shape {}, and must be a square block [n, n] or a stack of them [blocks, n, n]",
         path.string(), bracketed(shape));
  }
  return {path, as_complex(path, array)};
}

/// The first Wannier90 file sets `cells`, unless the settings have.
GivenMatrix read_matrix(const MatrixFiles& files, const Settings& settings,
                        std::optional<std::int64_t>& cells) {
  if (files.wannier.empty()) return {read_blocks(files.diagonal), read_blocks(files.upper)};
  const Hoppings hoppings = read_wannier(files.wannier, settings.axis);
  if (!cells) cells = hoppings.reach();
  if (!settings.reach && hoppings.reach() > *cells) {
    fail("{} couples cells {} apart, but a block has {}; set reach to one or the other",
         files.wannier.string(), hoppings.reach(), *cells);
  }
  return {{files.wannier, hoppings.block(*cells, 0)}, {files.wannier, hoppings.block(*cells, 1)}};
}

/// It then becomes exactly so, or else it would create or absorb electrons.
void make_hermitian(const GivenBlocks& given, std::int64_t index, const Array& block) {
  const std::int64_t size = given.orbitals();
  const double largest =
      std::abs(std::ranges::max(reals(block), {}, [](double part) { return std::abs(part); }));
  Complex* const elements = complexes(block);
  for (std::int64_t row = 0; row < size; ++row) {
    for (std::int64_t column = row; column < size; ++column) {
      const Complex mirrored = std::conj(elements[(row * size) + column]);
      Complex& below = elements[(column * size) + row];
      if (std::abs(below - mirrored) > kAllowedAsymmetry * std::max(largest, 1.0)) {
        fail("block {} of {} is not Hermitian: [{}, {}] is not the conjugate of [{}, {}]", index,
             given.path.string(), column, row, row, column);
      }
      below = row == column ? mirrored.real() : mirrored;
    }
  }
}

std::vector<Array> stacked(const GivenBlocks& given, std::int64_t count, std::int64_t blocks,
                           std::int64_t orbitals) {
  const std::vector<std::int64_t> shape{count, orbitals, orbitals};
  if (given.repeats() ? given.orbitals() != orbitals : given.array.shape() != shape) {
    fail("{} has the shape {}, but a device of {} blocks of {} orbitals needs {} or [{}, {}]",
         given.path.string(), bracketed(given.array.shape()), blocks, orbitals, bracketed(shape),
         orbitals, orbitals);
  }
  std::vector<Array> stack(count, given.array);
  for (std::int64_t index = 0; !given.repeats() && index < count; ++index) {
    stack[index] = row_of(given.array, index);
  }
  return stack;
}

Tridiagonal laid_out(const GivenMatrix& given, std::int64_t blocks, std::int64_t orbitals) {
  Tridiagonal matrix{stacked(given.diagonal, blocks, blocks, orbitals),
                     stacked(given.upper, blocks - 1, blocks, orbitals)};
  for (std::int64_t index = 0; index < (given.diagonal.repeats() ? 1 : blocks); ++index) {
    make_hermitian(given.diagonal, index, matrix.diagonal[index]);
  }
  return matrix;
}

std::int64_t count_blocks(const GivenMatrix& hamiltonian, const Settings& settings) {
  if (settings.blocks) return *settings.blocks;
  if (hamiltonian.diagonal.repeats())
    return hamiltonian.upper.repeats() ? 2 : hamiltonian.upper.array.shape()[0] + 1;
  const std::int64_t blocks = hamiltonian.diagonal.array.shape()[0];
  if (blocks < 2)
    fail("{} has one block, and a device needs two", hamiltonian.diagonal.path.string());
  return blocks;
}

void require_real(const GivenBlocks& given) {
  const std::span elements(complexes(given.array), given.array.count());
  if (std::ranges::any_of(elements,
                          [](Complex value) { return std::abs(value.imag()) > kAllowedAsymmetry; }))
    fail("{} has imaginary parts, and must be real", given.path.string());
}

std::vector<double> read_potential_values(const Settings& settings, const Device& device) {
  const std::filesystem::path& path = settings.potential_file;
  if (path.empty()) return settings.potential;
  const Array array = read_npy(path);
  const std::vector<std::int64_t>& shape = array.shape();
  if (array.count() == 0 ||
      (shape.size() != 1 && (shape.size() != 2 || shape[0] != device.blocks()))) {
    fail("{} has the shape {}, and must be a list, or have a row for each of {} blocks",
         path.string(), bracketed(shape), device.blocks());
  }
  const GivenBlocks given{path, as_complex(path, array)};
  require_real(given);
  std::vector<double> values;
  for (const Complex value : std::span(complexes(given.array), array.count())) {
    values.push_back(value.real());
  }
  return values;
}

Array read_potential(const Settings& settings, const Device& device) {
  Array potential = Array::zeros(Type::F64, {device.blocks(), device.orbitals()});
  const std::vector<double> values = read_potential_values(settings, device);
  if (values.empty()) return potential;
  const std::int64_t cells = device.blocks() * device.cells_per_block;
  const std::int64_t count = std::ssize(values);
  if (count != device.blocks() && count != cells && count != potential.count()) {
    fail("the potential has {} values, but the device has {} blocks, {} cells and {} orbitals",
         count, device.blocks(), cells, potential.count());
  }
  const std::int64_t each = potential.count() / count;
  for (std::int64_t at = 0; at < count; ++at) {
    std::ranges::fill(reals(potential).subspan(at * each, each), values[at]);
  }
  return potential;
}

}  // namespace

Array identity_block(std::int64_t size) {
  Array block = Array::zeros(Type::C128, {size, size});
  for (std::int64_t at = 0; at < size; ++at) {
    complexes(block)[at * (size + 1)] = 1;
  }
  return block;
}

Device read_device(const Settings& settings) {
  std::optional<std::int64_t> cells = settings.reach;
  const GivenMatrix hamiltonian = read_matrix(settings.hamiltonian, settings, cells);
  const std::int64_t blocks = count_blocks(hamiltonian, settings);
  const std::int64_t orbitals = hamiltonian.diagonal.orbitals();
  Device device;
  device.hamiltonian = laid_out(hamiltonian, blocks, orbitals);
  if (!settings.hamiltonian.wannier.empty()) device.cells_per_block = cells.value();
  if (settings.overlap) {
    device.overlap = laid_out(read_matrix(*settings.overlap, settings, cells), blocks, orbitals);
    require_positive_definite(device.overlap);
  } else {
    device.overlap.diagonal.assign(blocks, identity_block(orbitals));
    device.overlap.upper.assign(blocks - 1, Array::zeros(Type::C128, {orbitals, orbitals}));
  }
  if (settings.coulomb) {
    const GivenMatrix coulomb = read_matrix(*settings.coulomb, settings, cells);
    require_real(coulomb.diagonal);
    require_real(coulomb.upper);
    device.coulomb = laid_out(coulomb, blocks, orbitals);
  }
  device.potential = read_potential(settings, device);
  return device;
}

}  // namespace dojo::transport
