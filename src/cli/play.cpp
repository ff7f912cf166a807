#include "cli/commands.h"

namespace dojo::cli {

void play_command(const Invocation&) {}

}  // namespace dojo::cli
