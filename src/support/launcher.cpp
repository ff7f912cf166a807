#include "support/launcher.h"

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo {
namespace {

/// A batch script has SLURM_NTASKS too, but only what srun starts has the step's.
int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto value = environment_variable(name)) return std::atoi(value->c_str());
  }
  return 1;
}

}  // namespace

bool is_launched_among_ranks() {
  return environment_variable("DOJO_MPI") != "0" && launched_ranks() > 1;
}

void compile_with_mpi(std::string_view source, const std::filesystem::path& output,
                      const std::vector<std::string>& flags) {
  std::vector<std::string> command = words_of(environment_variable("MPICC").value_or("mpicc"));
  constexpr std::string_view kAdvice =
      "install it (on Debian: apt install libopenmpi-dev), name it in $MPICC, or set DOJO_MPI=0 "
      "for each rank to work alone";
  if (command.empty() || !find_program(command.front())) {
    fail("working among ranks needs MPI's C compiler, {}; {}",
         command.empty() ? "mpicc" : in_quotes(command.front()), kAdvice);
  }
  const std::string source_path = output.string() + ".c";
  write_file(source_path, source);
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"-O1", source_path, "-o", output});
  const ProcessResult result = run_process(command);
  if (result.succeeded()) return;
  fail("{} cannot compile an MPI program; {}:\n{}", command.front(), kAdvice, result.errors);
}

void fail_to_join_ranks() {
  fail(
      "MPI did not join this process to the {} that were launched; mpicc must be of the launcher's "
      "MPI, and srun may need --mpi=pmix",
      launched_ranks());
}

}  // namespace dojo
