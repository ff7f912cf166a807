#pragma once

#include "core/interpreter/arguments.h"
#include "core/ir/program.h"

namespace dojo {

/// Runs a program one element at a time, ignoring its marks: the oracle for everything else.
/// Fails on a broken requirement, a subscript out of bounds, a read of an element that was never
/// written, and a result left partly unwritten.
void interpret(const Program& program, const Arguments& arguments);

}  // namespace dojo
