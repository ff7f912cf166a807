#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "driver/library_files.h"
#include "driver/pipeline.h"
#include "emit/fortran.h"

namespace dojo::cli {

void build_command(const Invocation& invocation) {
  if (invocation.writes_fortran && target_for(invocation.options).is_gpu())
    fail("--fortran is for the libraries of CPUs");
  const Build built = build_and_tell(read_source(invocation.files.front()), invocation.options,
                                     invocation.schedule);
  const std::string module = invocation.writes_fortran
                                 ? emit_fortran(built.program, built.name, built.model.has_value())
                                 : "";
  std::vector<std::filesystem::path> files = write_library(built, invocation.directory);
  if (invocation.writes_fortran)
    write_file(
        files.emplace_back(std::filesystem::path(invocation.directory) / (built.name + ".f90")),
        module);
  if (invocation.json) {
    print_build_json(built, files);
    return;
  }
  print_files(built, files);
}

}  // namespace dojo::cli
