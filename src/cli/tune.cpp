#include "cli/commands.h"

namespace dojo::cli {

void tune_command(const Invocation&) {}

}  // namespace dojo::cli
