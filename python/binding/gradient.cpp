#include "binding/gradient.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "binding/building.h"
#include "binding/operand.h"
#include "core/ir/print.h"
#include "driver/build/gradient.h"

namespace dojo::python {
namespace {

using Words = std::vector<std::string>;

std::pair<std::string, std::string> differentiate_text(const nb::bytes& text,
                                                       const Options& options, const Words& wrt,
                                                       bool returns_value,
                                                       std::optional<std::int64_t> memory) {
  const Source source{{text.c_str(), text.size()}};
  const Building building;
  const Gradient gradient =
      differentiate(source, build_options(options), {wrt, returns_value, memory});
  return {gradient.text, gradient.plan};
}

std::unique_ptr<PythonKernel> gradient_kernel(const PythonKernel& kernel, const Words& wrt) {
  const Build& built = kernel.callable().built();
  if (!kernel.options()) {
    fail(
        "{} is a library without its source, so it has no gradient; detach its arguments, or "
        "call it under torch.no_grad()",
        built.name);
  }
  Build gradient = build_gradient(built, *kernel.options(), wrt);
  // Nothing keeps the weights for a gradient of the gradient.
  const bool has_weights = gradient.model && gradient.model->has_handle;
  BuildOptions options = gradient_options(*kernel.options());
  options.typical = gradient.entry().typical;
  options.constants.clear();
  gradient.source_hash.clear();
  return std::make_unique<PythonKernel>(std::move(gradient),
                                        has_weights ? std::nullopt : std::optional(options));
}

}  // namespace

void define_gradients(nb::module_& module, nb::class_<PythonKernel>& kernel) {
  module.def("differentiate", differentiate_text, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("parse_bytes", parse_bytes);
  kernel.def("_gradient", gradient_kernel, nb::call_guard<Building>());
}

}  // namespace dojo::python
