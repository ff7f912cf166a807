// What PyTorch must know of a kernel to treat it as one of its own operators.
#pragma once

#include "binding/kernel.h"

namespace dojo::python {

/// To be given to the class as it is made.
nanobind::type_slots operator_slots();
void define_operator(nanobind::class_<PythonKernel>& kernel);

}  // namespace dojo::python
