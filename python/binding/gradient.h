#pragma once

#include "binding/kernel.h"

namespace dojo::python {

/// Adds `differentiate` and `parse_bytes`, and what autograd needs of a kernel.
void define_gradients(nanobind::module_& module, nanobind::class_<PythonKernel>& kernel);

}  // namespace dojo::python
