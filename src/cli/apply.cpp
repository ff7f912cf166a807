#include "cli/commands.h"

namespace dojo::cli {

void apply_command(const Invocation&) {}

}  // namespace dojo::cli
