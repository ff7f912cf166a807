#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "driver/build/library_files.h"
#include "driver/build/pipeline.h"

namespace dojo::cli {

void build_command(const Invocation& invocation) {
  if (invocation.writes_fortran && target_for(invocation.options).is_gpu())
    fail("--fortran is for the libraries of CPUs");
  const Source source = read_source(invocation.files.front());
  require_room_for_library(source, invocation.options, invocation.directory, invocation.force,
                           invocation.writes_fortran);
  const Build built = build_and_tell(source, invocation.options, invocation.schedule);
  const std::vector<std::filesystem::path> files =
      write_library(built, invocation.directory, invocation.force, invocation.writes_fortran);
  if (invocation.json) {
    print_build_json(built, files);
    return;
  }
  print_files(built, files);
}

}  // namespace dojo::cli
