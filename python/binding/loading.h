// Kernels that come from a folder or from a pickle, and so need no compiler.
#pragma once

#include "binding/kernel.h"

namespace dojo::python {

void define_loading(nb::module_& module, nb::class_<PythonKernel>& kernel);

}  // namespace dojo::python
