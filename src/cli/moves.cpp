#include "cli/commands.h"

namespace dojo::cli {

void moves_command(const Invocation&) {}

}  // namespace dojo::cli
