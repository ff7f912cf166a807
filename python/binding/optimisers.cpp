#include "binding/optimisers.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "apps/training/optimisers.h"

namespace dojo::python {
namespace {

using StateShapes = std::vector<std::pair<std::string, std::vector<std::int64_t>>>;

StateShapes state_shapes(const training::Update& update, std::int64_t rows, std::int64_t columns) {
  StateShapes shapes;
  for (const training::StateArray& array : update.state) {
    shapes.emplace_back(array.name, array.shape_for(rows, columns));
  }
  return shapes;
}

}  // namespace

void define_optimisers(nanobind::module_& module) {
  using training::Optimiser;
  nanobind::class_<training::Update>(module, "Update")
      .def_ro("kernel", &training::Update::kernel)
      .def("state_shapes", state_shapes);
  nanobind::class_<Optimiser>(module, "Optimiser")
      .def_ro("text", &Optimiser::text)
      .def_ro("of_matrices", &Optimiser::of_matrices)
      .def_ro("of_embeddings", &Optimiser::of_embeddings)
      .def_ro("of_vectors", &Optimiser::of_vectors);
  module.def("optimiser_named", training::optimiser_named);
}

}  // namespace dojo::python
