#include "apps/transport/algebra.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace dojo::transport {
namespace {

constexpr std::int64_t kBatchElements = 4096;
constexpr std::int64_t kLargestBatch = 32;

/// For the kernels that take too little of the time to be worth a build for each size.
const KernelSizes kUsualBlocks{{"B", 2}, {"N", 32}};

Blocks combined(const Kernel& kernel, double alpha, const Blocks& a, const Blocks& b, double beta,
                const Blocks& c) {
  Blocks result = recycled(Type::C128, a.shape());
  kernel({{&alpha, {}}, tensor_of(a), tensor_of(b), {&beta, {}}, tensor_of(c), tensor_of(result)});
  return result;
}

}  // namespace

Algebra::Algebra(std::int64_t size, const Options& options)
    : batch_(std::clamp<std::int64_t>(kBatchElements / (size * size), 1, kLargestBatch)),
      multiply_(build_for_blocks("multiply", size, batch_, options)),
      multiply_adjoint_(build_for_blocks("multiply_adjoint", size, batch_, options)),
      invert_(build_library_call("inv", fmt::format("{0}, {0}", size), batch_, options)),
      add_(build_kernel("add", options, {{"M", 2 * kBatchElements}})),
      add_adjoint_(build_for_blocks("add_adjoint", size, batch_, options)),
      weigh_(build_kernel("weigh", options, {{"B", 2}, {"M", kBatchElements}})),
      squared_norm_(build_kernel("squared_norm", options, {{"M", 2 * kBatchElements}})),
      pencil_(build_kernel("pencil", options, kUsualBlocks)),
      add_diagonal_(build_kernel("add_diagonal", options, kUsualBlocks)) {}

Blocks Algebra::product(const Blocks& a, const Blocks& b, double alpha) const {
  return combined(multiply_, alpha, a, b, 0, a);
}

Blocks Algebra::product(const Blocks& a, const Blocks& b, double alpha, const Blocks& c) const {
  return combined(multiply_, alpha, a, b, 1, c);
}

Blocks Algebra::product_adjoint(const Blocks& a, const Blocks& b, double alpha) const {
  return combined(multiply_adjoint_, alpha, a, b, 0, a);
}

Blocks Algebra::product_adjoint(const Blocks& a, const Blocks& b, double alpha,
                                const Blocks& c) const {
  return combined(multiply_adjoint_, alpha, a, b, 1, c);
}

Blocks Algebra::inverse(const Blocks& a) const {
  Blocks result = recycled(Type::C128, a.shape());
  invert_({tensor_of(a), tensor_of(result)});
  return result;
}

Array Algebra::sum(double alpha, const Array& a, double beta, const Array& b) const {
  Array result = recycled(a.type(), a.shape());
  add_({{&alpha, {}}, flat_tensor_of(a), {&beta, {}}, flat_tensor_of(b), flat_tensor_of(result)});
  return result;
}

Blocks Algebra::sum_adjoint(double alpha, const Blocks& a, double beta, const Blocks& b) const {
  Blocks result = recycled(Type::C128, a.shape());
  add_adjoint_({{&alpha, {}}, tensor_of(a), {&beta, {}}, tensor_of(b), tensor_of(result)});
  return result;
}

Blocks Algebra::weighed(const Array& weights, const Blocks& a) const {
  Blocks result = recycled(Type::C128, a.shape());
  const std::vector<std::int64_t> shape{weights.count(), 2 * a.count() / weights.count()};
  weigh_({tensor_of(weights), {reals(a).data(), shape}, {reals(result).data(), shape}});
  return result;
}

double Algebra::norm(const Blocks& a) const {
  double square = 0;
  squared_norm_({flat_tensor_of(a), {&square, {}}});
  return std::sqrt(square);
}

Blocks Algebra::pencil(const Array& energies, double broadening, const Array& s, const Array& h,
                       const Array& rows, const Array& columns) const {
  Blocks result = recycled(Type::C128, {energies.count(), rows.count(), columns.count()});
  pencil_({tensor_of(energies), Tensor(&broadening, {}), tensor_of(s), tensor_of(h),
           tensor_of(rows), tensor_of(columns), tensor_of(result)});
  return result;
}

void Algebra::add_diagonal(Complex alpha, const Blocks& a, const Blocks& b,
                           const Array& total) const {
  const double re = alpha.real();
  const double im = alpha.imag();
  add_diagonal_({{&re, {}}, {&im, {}}, tensor_of(a), tensor_of(b), tensor_of(total)});
}

Blocks repeated(const Array& block, std::int64_t energies) {
  Blocks result = recycled(Type::C128, {energies, block.shape()[0], block.shape()[1]});
  for (std::int64_t energy = 0; energy < energies; ++energy) {
    std::copy_n(complexes(block), block.count(), complexes(result) + (energy * block.count()));
  }
  return result;
}

}  // namespace dojo::transport
