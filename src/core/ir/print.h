// Programs as text in the notation. Reading the text back gives an equal Program.
#pragma once

#include <string>

#include "core/ir/program.h"

namespace dojo {

std::string to_text(const Program& program);
/// Its lines before any statement, with another word for `kernel` and without its first parameters.
std::string heading_text(const Program& program, std::string_view keyword,
                         std::size_t first_parameter = 0, std::size_t depth = 0);
std::string to_text(const Expr& expr);
std::string to_text(const Index& index);
std::string to_text(const Access& access);

}  // namespace dojo
