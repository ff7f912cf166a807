#include "binding/verdicts.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding/building.h"
#include "driver/build/cache.h"
#include "support/version.h"

namespace dojo::python {
namespace {

constexpr std::string_view kSection = "libraries";

Record verdict_key(const PythonKernel& kernel, const std::string& compared_with) {
  const Build& built = kernel.callable().built();
  return {"verdict", source_fingerprint(), built.source.text, built.artifacts.binary,
          compared_with};
}

std::optional<Record> recall_verdict(const PythonKernel& kernel, const std::string& compared_with) {
  return Cache(kSection).load(verdict_key(kernel, compared_with));
}

/// If that fails, so did caching the library, of which the user has been warned.
void remember_verdict(const PythonKernel& kernel, const std::string& compared_with,
                      const Record& verdict) {
  static_cast<void>(Cache(kSection).store(verdict_key(kernel, compared_with), verdict));
}

}  // namespace

void define_verdicts(nb::class_<PythonKernel>& kernel) {
  kernel.def("_recall_verdict", recall_verdict, nb::call_guard<Building>())
      .def("_remember_verdict", remember_verdict, nb::call_guard<Building>())
      .def_prop_ro("_is_local", &PythonKernel::is_local)
      .def_prop_ro("_unchecked_because", [](const PythonKernel& built) {
        return built.callable().built().artifacts.unchecked_because;
      });
}

}  // namespace dojo::python
