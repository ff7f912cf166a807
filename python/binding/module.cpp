// tensordojo._core. The package checks its users' arguments before they reach this module.
#include <malloc.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "binding/building.h"
#include "binding/game.h"
#include "binding/gradient.h"
#include "binding/interrupt.h"
#include "binding/kernel.h"
#include "binding/language.h"
#include "binding/layout.h"
#include "binding/loading.h"
#include "binding/ndarrays.h"
#include "binding/operator.h"
#include "binding/optimisers.h"
#include "binding/pruning.h"
#include "binding/tensors.h"
#include "binding/tuning.h"
#include "binding/verdicts.h"
#include "driver/build/library_files.h"
#include "frontend/aten/import.h"
#include "support/version.h"

namespace dojo::python {
namespace {

namespace fs = std::filesystem;

void translate_error(const std::exception_ptr& thrown, void* error_class) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // A path in the message need not be UTF-8.
    const auto length = static_cast<Py_ssize_t>(std::strlen(error.what()));
    const nb::object message = nb::steal(PyUnicode_DecodeUTF8(error.what(), length, "replace"));
    PyErr_SetObject(static_cast<PyObject*>(error_class), message.ptr());
  }
}

void define_error(nb::module_& module) {
  PyObject* const error_class = PyErr_NewExceptionWithDoc(
      "tensordojo.Error", "Bad input, a failed check or a failing system call.", nullptr, nullptr);
  if (error_class == nullptr) nb::raise_python_error();
  module.attr("Error") = nb::handle(error_class);
  nb::register_exception_translator(translate_error, error_class);
}

void add_constant(Options& options, const std::string& name, nb::handle array) {
  std::optional<Operand> operand = read_ndarray(array, name);
  if (!operand) operand = read_tensor(array, name);
  if (!operand || !operand->type || !is_usable_in_place(*operand)) {
    fail("the constant {} must be a NumPy array or a PyTorch tensor of one of Dojo's types", name);
  }
  options.constants.emplace(name, Tensor(*operand->type, operand->data, operand->shape));
}

void define_options(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def_rw("kernel", &Options::kernel)
      .def_rw("sizes", &Options::sizes)
      .def_rw("typical", &Options::typical)
      .def_rw("target", &Options::target)
      .def_rw("runner", &Options::runner)
      .def_rw("threads", &Options::threads)
      .def_rw("name", &Options::name)
      .def_rw("strict", &Options::strict)
      .def_rw("unchecked", &Options::unchecked)
      .def_rw("seed", &Options::seed)
      .def_rw("budget", &Options::budget)
      .def_rw("search", &Options::search)
      .def_rw("start", &Options::start)
      .def_rw("endpoint", &Options::endpoint)
      .def_rw("policy", &Options::policy)
      .def_rw("measurements", &Options::measurements)
      .def_rw("model", &Options::model)
      .def_rw("shapes", &Options::shapes)
      .def_rw("inout", &Options::inout)
      .def_rw("precision", &Options::precision)
      .def_rw("embed_weights", &Options::embed_weights)
      .def("add_constant", add_constant, nb::keep_alive<1, 3>());
}

std::vector<fs::path> export_library(const PythonKernel& kernel, nb::handle directory, bool force) {
  fs::path path;
  if (!nb::try_cast(directory, path)) {
    fail("export takes a directory's path, not {}", nb::repr(directory).c_str());
  }
  const Building building;
  return write_library(kernel.callable().built(), path, Force{force, "force=True"});
}

std::string describe(const PythonKernel& kernel) {
  return fmt::format("<tensordojo.Kernel {}>", signature_text(kernel.callable().built().program));
}

void define_kernel(nb::module_& module) {
  nb::class_<PythonKernel> kernel_class(module, "Kernel",
                                        "A built and checked kernel: see compile().",
                                        nb::is_weak_referenceable(), operator_slots());
  define_operator(kernel_class);
  define_gradients(module, kernel_class);
  define_verdicts(kernel_class);
  define_loading(module, kernel_class);
  kernel_class.def("__repr__", describe)
      .def("export", export_library, nb::arg("directory").none(), nb::kw_only(),
           nb::arg("force") = false,
           "Write the C library as `dojo build` does, and return the files' paths. Files that "
           "Dojo did not write are replaced only with `force`.")
      .def_prop_ro("_warnings", [](const PythonKernel& kernel) {
        return kernel.callable().built().artifacts.warnings;
      });
}

std::unique_ptr<PythonKernel> compile_source(const Source& source, const Options& options) {
  const BuildOptions resolved = build_options(options);
  return std::make_unique<PythonKernel>(
      tune_until_signal(source, resolved, search_options(options)), resolved);
}

std::unique_ptr<PythonKernel> compile_file(const fs::path& path, const Options& options) {
  return compile_source(read_source(path), options);
}

std::unique_ptr<PythonKernel> compile_text(const nb::bytes& text, const Options& options) {
  const Source source{{text.c_str(), text.size()}};
  const Building building;
  return compile_source(source, options);
}

std::unique_ptr<PythonKernel> compile_aten(const std::string& graph, const Options& options) {
  return compile_source({graph, "<graph>", {}, Source::Format::Aten}, options);
}

}  // namespace
}  // namespace dojo::python

NB_MODULE(_core, module) {
  using namespace dojo::python;
  // A kernel that a daemon thread still holds at exit is no fault of the user's.
  nb::set_leak_warnings(false);
  import_numpy();
  make_forks_wait_for_builds();
  prepare_for_interrupts();
  define_error(module);
  define_options(module);
  define_kernel(module);
  define_game(module);
  define_pruning(module);
  define_optimisers(module);
  define_language_model(module);
  // The options hold the constants, which a gradient reads again.
  module.def("compile_file", compile_file, nb::call_guard<Building>(), nb::keep_alive<0, 2>());
  module.def("compile_text", compile_text, nb::keep_alive<0, 2>());
  module.def("compile_aten", compile_aten, nb::call_guard<Building>());
  module.def("aten_refusals", dojo::aten::refusals_in, nb::call_guard<Building>());
  module.def("trim_heap", [] { malloc_trim(0); });
  module.def("aten_operators", dojo::aten::operator_names);
  module.attr("__version__") = dojo::version();
}
