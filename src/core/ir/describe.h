// Words for places in a program, for messages.
#pragma once

#include <string>

#include "core/ir/program.h"

namespace dojo {

/// As in "loop c.i" or "statement y".
std::string describe(const Stmt& stmt);

/// As in " (softmax.dojo:4)", or nothing if the place is not known.
std::string source_line(const Program& program, Location location);

}  // namespace dojo
