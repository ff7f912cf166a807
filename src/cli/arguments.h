// From the --input flags to a call's arguments.
#pragma once

#include "cli/commands.h"
#include "driver/signature.h"
#include "interpreter/arguments.h"

namespace dojo::cli {

void check_input_names(const Program& program, const Invocation& invocation);
/// Reads the inputs, solves the sizes and allocates the results.
Arguments gather_arguments(const Signature& signature, const Invocation& invocation);

}  // namespace dojo::cli
