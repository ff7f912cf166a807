#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"

namespace dojo::cli {

void build_command(const Invocation& invocation) {
  const Build built = build_and_tell(read_source(invocation.files.front()), invocation.options,
                                     invocation.schedule);
  const std::vector<std::filesystem::path> files = write_library(built, invocation.directory);
  if (invocation.json) {
    print_build_json(built, files);
    return;
  }
  print_files(built, files);
}

}  // namespace dojo::cli
