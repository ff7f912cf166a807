#include "binding/gradient.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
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

/// The name and role of each, and whether it is a float.
std::vector<std::tuple<std::string, std::string, bool>> parameters_of(const PythonKernel& kernel) {
  const std::map<Role, std::string> roles{{Role::Input, "input"},
                                          {Role::InOut, "inout"},
                                          {Role::Result, "result"},
                                          {Role::Size, "size"}};
  std::vector<std::tuple<std::string, std::string, bool>> parameters;
  for (const Parameter& parameter : kernel.callable().built().program.parameters) {
    parameters.emplace_back(parameter.buffer.name, roles.at(parameter.role),
                            is_float(parameter.buffer.type));
  }
  return parameters;
}

}  // namespace

void define_gradients(nb::module_& module, nb::class_<PythonKernel>& kernel) {
  module.def("differentiate", differentiate_text, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
  module.def("parse_bytes", parse_bytes);
  kernel.def("_gradient", gradient_kernel, nb::call_guard<Building>());
  kernel.def_prop_ro("_parameters", parameters_of);
  kernel.def_prop_ro("_sizes",
                     [](const PythonKernel& own) { return own.callable().built().program.sizes; });
}

}  // namespace dojo::python
