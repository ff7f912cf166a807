#pragma once

#include <nanobind/nanobind.h>

namespace dojo::python {

/// Adds the class Game, which tensordojo.Game wraps.
void define_game(nanobind::module_& module);

}  // namespace dojo::python
