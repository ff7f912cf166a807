// The files that `dojo run --output` names.
#pragma once

#include "cli/commands.h"
#include "core/interpreter/arguments.h"

namespace dojo::cli {

/// Fails on a name that is no output of the program, and on a file that must not be written.
void check_output_names(const Program& program, const Invocation& invocation,
                        const RunFlags& flags);
/// Before the call: fails on each file that will have to be spared whatever the results are.
void require_room_for_outputs(const Arguments& arguments, const Invocation& invocation,
                              const RunFlags& flags);
/// All or none.
void write_outputs(const Arguments& arguments, const Invocation& invocation, const RunFlags& flags);

}  // namespace dojo::cli
