#include "cli/commands.h"

namespace dojo::cli {

void explain_command(const Invocation&) {}

}  // namespace dojo::cli
