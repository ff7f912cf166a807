#pragma once

#include <nanobind/nanobind.h>

namespace dojo::python {

/// Adds the core of `tensordojo.LanguageModel`.
void define_language_model(nanobind::module_& module);

}  // namespace dojo::python
