// The C that loads NAME.weights.
#pragma once

#include <string>

#include "backend/emit/model.h"
#include "backend/emit/unit.h"

namespace dojo::emit {

/// Adds the codes that loading can give, which have the same values in every model's library.
void add_loading_errors(ErrorCodes& errors);

/// What the loader includes. It must come before any other header.
std::string print_loader_includes(const LoweredModel& model);

/// Defines NAME_map, which verifies the file and maps it, and NAME_unmap. Weights that are embedded
/// are NAME_weights.
std::string print_weights_mapping(const LoweredModel& model, Unit& unit);

/// For a CPU: NAME_model, whose `weights` points at the file's first byte, NAME_load and NAME_free.
std::string print_loader(const LoweredModel& model, Unit& unit);

}  // namespace dojo::emit
