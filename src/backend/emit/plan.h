#pragma once

#include <string>
#include <vector>

#include "backend/emit/unit.h"

namespace dojo::emit {

/// What the sizes must meet beyond not being negative, as conditions in the notation.
std::vector<std::string> requirement_texts(const Program& program);

/// Defines `static int NAME(sizes..., i64 *offsets)`, which returns an error code for bad sizes.
/// Otherwise it fills in where each part of the workspace starts, and then where the last ends.
std::string print_plan(const std::string& name, Unit& unit);

}  // namespace dojo::emit
