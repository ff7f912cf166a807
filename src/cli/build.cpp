#include "cli/commands.h"
#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "driver/build/library_files.h"

namespace dojo::cli {

void build_command(const Invocation& invocation, const BuildFlags& flags) {
  const auto [source, options] = read_buildable(invocation, /*is_written=*/true);
  if (flags.writes_fortran && options.targets.picked().is_gpu())
    fail("--fortran is for the libraries of CPUs");
  require_room_for_library(source, options, flags.directory, invocation.force,
                           flags.writes_fortran);
  const Build built = build_and_tell(source, options, flags.schedule);
  const std::vector<std::filesystem::path> files =
      write_library(built, flags.directory, invocation.force, flags.writes_fortran);
  if (invocation.json) {
    print_build_json(built, files);
    return;
  }
  print_files(built, files);
}

}  // namespace dojo::cli
