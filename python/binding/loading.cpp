#include "binding/loading.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "binding/building.h"
#include "core/ir/print.h"
#include "driver/build/description.h"
#include "frontend/notation/read.h"

namespace dojo::python {
namespace {

nb::bytes python_bytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

std::unique_ptr<PythonKernel> load_folder(const std::filesystem::path& directory,
                                          const std::string& name) {
  return std::make_unique<PythonKernel>(read_library(directory, name), std::nullopt);
}

/// The files that export() writes, whose formats have versions. A kernel's text goes too, for its
/// gradient.
nb::tuple pickled(const PythonKernel& kernel) {
  const Build& built = kernel.callable().built();
  const Artifacts& artifacts = built.artifacts;
  if (artifacts.binary.empty()) fail("cannot pickle {}: it was not compiled", built.name);
  nb::dict files;
  files["binary"] = python_bytes(artifacts.binary);
  files["header"] = python_bytes(artifacts.c.header);
  files["code"] = python_bytes(artifacts.c.source);
  files["optimised"] = python_bytes(artifacts.optimised);
  files["weights"] = python_bytes(built.model ? built.model->weights.view() : "");
  files["kernel"] = python_bytes(!built.model && kernel.options() ? to_text(built.program) : "");
  return nb::make_tuple(nb::module_::import_("tensordojo._compile").attr("_unpickled"),
                        nb::make_tuple(files, built.chosen, built.target.threads));
}

std::unique_ptr<PythonKernel> restore(const nb::dict& files, std::size_t entry, int threads) {
  const auto file = [&](const char* name) {
    const auto bytes = nb::cast<nb::bytes>(files[name]);
    return std::string(bytes.c_str(), bytes.size());
  };
  std::string binary = file("binary");
  const Artifacts texts{.c = CSource{file("header"), file("code")}, .optimised = file("optimised")};
  const Array weights = bytes_array(file("weights")).clone();
  const std::string text = file("kernel");

  const Building building;
  std::optional<Build> built = described_build(std::move(binary));
  if (!built || entry >= built->entries.size()) fail("the pickle of a kernel is damaged");
  built->artifacts.c = texts.c;
  built->artifacts.optimised = texts.optimised;
  if (built->model) give_weights(*built, weights);
  if (text.empty()) return std::make_unique<PythonKernel>(with_entry(*built, entry), std::nullopt);
  built->source = {text};
  built->entries.front().kernels = {read_program(text)};
  return std::make_unique<PythonKernel>(
      *built, build_options({.target = built->target.name, .threads = threads}));
}

std::vector<std::string> entry_names(const PythonKernel& kernel) {
  std::vector<std::string> names;
  for (const EntrySummary& entry : kernel.callable().built().entries) {
    names.push_back(entry.interface.name);
  }
  return names;
}

std::unique_ptr<PythonKernel> other_entry(const PythonKernel& kernel, const std::string& name) {
  const Build& built = kernel.callable().built();
  return std::make_unique<PythonKernel>(with_entry(built, entry_named(built, name)),
                                        kernel.options());
}

}  // namespace

void define_loading(nb::module_& module, nb::class_<PythonKernel>& kernel) {
  module.def("load", load_folder, nb::call_guard<Building>());
  module.def("restore", restore);
  kernel.def("__reduce__", pickled)
      .def_prop_ro("entries", entry_names, "The names of a model's entry points.")
      .def("entry", other_entry, nb::arg("name"), nb::call_guard<Building>(),
           nb::keep_alive<0, 1>(),
           "The same library and weights, called through that entry point.");
}

}  // namespace dojo::python
