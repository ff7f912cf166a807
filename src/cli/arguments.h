// From the --input and --const flags to a call's arguments.
#pragma once

#include "cli/commands.h"
#include "core/interpreter/arguments.h"
#include "driver/call/signature.h"

namespace dojo::cli {

/// Adds the files of --const to the options. Returns the arrays that those then point into.
std::vector<Array> read_constants(const Invocation& invocation, Options& options);

void check_input_names(const Program& program, const NamedValues& inputs);
/// Reads the inputs, solves the sizes and allocates the results.
Arguments gather_arguments(const Signature& signature, const NamedValues& inputs);

}  // namespace dojo::cli
