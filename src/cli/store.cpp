#include "cli/commands.h"

namespace dojo::cli {

void store_list_command(const Invocation&) {}
void store_export_command(const Invocation&) {}
void store_import_command(const Invocation&) {}
void store_clear_command(const Invocation&) {}

}  // namespace dojo::cli
