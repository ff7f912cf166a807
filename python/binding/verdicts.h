#pragma once

#include "binding/kernel.h"

namespace dojo::python {

/// Lets the check from the source keep its verdict on a library, in the cache beside it.
void define_verdicts(nanobind::class_<PythonKernel>& kernel);

}  // namespace dojo::python
