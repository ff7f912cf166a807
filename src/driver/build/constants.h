#pragma once

#include "core/interpreter/arguments.h"
#include "core/ir/program.h"

namespace dojo {

/// Computes a model's large constant with this machine's C compiler.
void run_compiled(const Program& program, const Arguments& arguments);

}  // namespace dojo
