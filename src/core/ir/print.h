// Programs as text in the notation. Reading the text back gives an equal Program.
#pragma once

#include <string>

#include "core/ir/program.h"

namespace dojo {

std::string to_text(const Program& program);
std::string to_text(const Expr& expr);
std::string to_text(const Index& index);
std::string to_text(const Access& access);

}  // namespace dojo
