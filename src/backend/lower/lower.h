#pragma once

#include "backend/lower/code.h"
#include "core/ir/program.h"
#include "core/target/target.h"

namespace dojo {

/// Expands a program's marks into plain code. It makes no choices: the program says what to do.
/// Array statements and reductions must have been opened. Fails if the code would grow too large.
code::Function lower(const Program& program, const Target& target);

}  // namespace dojo
