#pragma once

#include <nanobind/nanobind.h>

namespace dojo::python {

/// Adds the texts of `dojo train`'s optimisers, and the shapes of their state.
void define_optimisers(nanobind::module_& module);

}  // namespace dojo::python
