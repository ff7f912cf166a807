#pragma once

#include <string>

#include "backend/emit/unit.h"

namespace dojo::emit {

/// Defines the static function `name`, which runs the body, and those that it calls. It takes
/// `unit.parameters`, then each of `unit.regions` and its stride, and returns an error code.
std::string print_body(const std::string& name, Unit& unit);

}  // namespace dojo::emit
