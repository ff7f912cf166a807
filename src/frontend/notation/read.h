#pragma once

#include <string>
#include <string_view>

#include "core/ir/program.h"

namespace dojo {

/// Parses and checks every kernel of a `.dojo` text. An Error reads `file:3:18: error: ...`, with
/// the line and a caret under it.
Module read_module(std::string_view text, const std::string& file);

/// The text's last kernel.
Program read_program(std::string_view text, const std::string& file = "<text>");

}  // namespace dojo
