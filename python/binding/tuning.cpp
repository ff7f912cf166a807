#include "binding/tuning.h"

#include <nanobind/nanobind.h>

#include <exception>

#include "binding/building.h"
#include "driver/tune/tune.h"
#include "support/interruption.h"

namespace dojo::python {
namespace {

namespace nb = nanobind;

bool is_main_thread() {
  const nb::gil_scoped_acquire locked;
  const nb::module_ threading = nb::module_::import_("threading");
  return threading.attr("current_thread")().is(threading.attr("main_thread")());
}

}  // namespace

void run_until_signal(const std::function<void()>& work) {
  // Python runs handlers only there.
  if (!is_main_thread()) return work();
  std::exception_ptr raised;
  const InterruptionScope scope([&] {
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nb::python_error());
    return raised != nullptr;
  });
  try {
    work();
  } catch (const Interrupted&) {
    std::rethrow_exception(raised);
  }
}

Build tune_until_signal(const Source& source, const BuildOptions& options,
                        const SearchOptions& searching) {
  if (searching.budget == 0) {
    Build built;
    run_until_signal([&] { built = tune_and_build(source, options, searching); });
    return built;
  }
  const bool hears_signals = is_main_thread();
  std::exception_ptr raised;
  const auto is_interrupted = [&] {
    let_forks_pass();
    if (!hears_signals) return false;
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() == 0) return raised != nullptr;
    if (raised) throw nb::python_error();
    raised = std::make_exception_ptr(nb::python_error());
    return true;
  };
  try {
    Build built = tune_and_build(source, options, searching, is_interrupted);
    if (!raised) return built;
  } catch (const Error&) {
    if (!raised) throw;
  }
  std::rethrow_exception(raised);
}

}  // namespace dojo::python
