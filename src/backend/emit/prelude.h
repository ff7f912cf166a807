// The fixed text around a source file's definitions: includes, pragmas and macros.
#pragma once

#include <string>

#include "backend/emit/unit.h"

namespace dojo::emit {

/// It depends on whether the body uses threads, so that must have been printed.
std::string print_prelude(const Unit& unit, const std::string& first_lines = "");
/// For a file whose sections each turn on their own instructions. It needs no postlude.
std::string print_prelude_of_sections(const Unit& unit, const std::string& first_lines = "");

/// Ends the pragmas that the prelude starts.
std::string print_postlude(const Unit& unit);

}  // namespace dojo::emit
