#include "binding/pruning.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "core/sparse/prune.h"

namespace dojo::python {
namespace {

using FloatMatrix =
    nanobind::ndarray<float, nanobind::ndim<2>, nanobind::c_contig, nanobind::device::cpu>;

sparse::Matrix borrowed(const FloatMatrix& matrix) {
  const std::shared_ptr<std::byte> memory(reinterpret_cast<std::byte*>(matrix.data()),
                                          [](std::byte* /*kept by the caller*/) {});
  return {Array(Type::F32, {matrix.shape_ptr()[0], matrix.shape_ptr()[1]}, memory)};
}

std::vector<std::uint8_t> refreshed_blocks(const sparse::Regimen& regimen,
                                           const FloatMatrix& weights, const FloatMatrix& gradient,
                                           std::pair<std::int64_t, std::int64_t> block,
                                           std::int64_t step) {
  if (borrowed(weights).data.shape() != borrowed(gradient).data.shape())
    fail("the weights and their gradient differ in shape");
  return sparse::refreshed_blocks(borrowed(weights), borrowed(gradient),
                                  {block.first, block.second}, regimen, step)
      .live;
}

}  // namespace

void define_pruning(nanobind::module_& module) {
  nanobind::class_<sparse::Regimen>(module, "Regimen")
      .def(nanobind::init<double, std::int64_t, std::int64_t, std::int64_t, double>())
      .def("refreshes_after", &sparse::Regimen::refreshes_after)
      .def("sparsity_at", &sparse::Regimen::sparsity_at)
      .def("refreshed_blocks", refreshed_blocks);
}

}  // namespace dojo::python
