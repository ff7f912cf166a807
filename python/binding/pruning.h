#pragma once

#include <nanobind/nanobind.h>

namespace dojo::python {

/// Adds `Regimen`, the core of `tensordojo.torch`.
void define_pruning(nanobind::module_& module);

}  // namespace dojo::python
