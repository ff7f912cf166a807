#include "driver/cluster/world.h"

#include <fcntl.h>
#include <sched.h>

#include <cstring>
#include <system_error>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo::cluster {
namespace {

constexpr std::string_view kRelaySource =
#include "relay.c.inc"
    ;

/// A batch script has SLURM_NTASKS too, but only what srun starts has the step's.
int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto value = environment_variable(name)) return std::atoi(value->c_str());
  }
  return 1;
}

void compile_relay(const std::filesystem::path& program) {
  std::vector<std::string> command = words_of(environment_variable("MPICC").value_or("mpicc"));
  constexpr std::string_view kAdvice =
      "install it (on Debian: apt install libopenmpi-dev), name it in $MPICC, or set DOJO_MPI=0 "
      "for each rank to tune alone";
  if (command.empty() || !find_program(command.front())) {
    fail("tuning among ranks needs MPI's C compiler, {}; {}",
         command.empty() ? "mpicc" : in_quotes(command.front()), kAdvice);
  }
  const std::string source = program.string() + ".c";
  write_file(source, kRelaySource);
  command.insert(command.end(), {"-O1", source, "-o", program});
  const ProcessResult result = run_process(command);
  if (result.succeeded()) return;
  fail("{} cannot compile an MPI program; {}:\n{}", command.front(), kAdvice, result.errors);
}

/// The control group's limits still hold.
void use_all_cores() {
  cpu_set_t cores;
  std::memset(&cores, 0xFF, sizeof cores);
  ::sched_setaffinity(0, sizeof cores, &cores);
}

/// It inherits all that the launcher gave this process, since that is how MPI finds its job.
pid_t start_relay(const std::filesystem::path& program, const Descriptor& socket) {
  const std::string number = std::to_string(socket.number());
  const pid_t child = ::fork();
  if (child < 0) fail("cannot start a process: {}", std::generic_category().message(errno));
  if (child > 0) return child;
  ::fcntl(socket.number(), F_SETFD, 0);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ::execl(program.c_str(), "dojo-relay", number.c_str(), nullptr);
  ::_exit(1);
}

}  // namespace

bool is_launched_among_ranks() {
  return environment_variable("DOJO_MPI") != "0" && launched_ranks() > 1;
}

World::World() {
  use_all_cores();
  const TemporaryDirectory directory;
  compile_relay(directory.path() / "relay");
  auto [ours, theirs] = make_socket_pair();
  relay_ = start_relay(directory.path() / "relay", theirs);
  theirs.close();
  channel_ = Channel(std::move(ours));
  std::optional<Packet> greeting;
  while (!(greeting = channel_.receive()) && !channel_.is_closed()) {
    Channel::wait_for_any({&channel_}, 1);
  }
  if (greeting) {
    rank_ = greeting->rank;
    size_ = std::atoi(greeting->bytes.c_str());
    if (size_ > 1) return;
  }
  leave();
  fail(
      "MPI did not join this process to the {} that were launched; mpicc must be of the launcher's "
      "MPI, and srun may need --mpi=pmix",
      launched_ranks());
}

World::~World() {
  channel_.close();
  if (relay_ != 0) reap(relay_);
}

void World::leave() {
  channel_.send({.rank = -1});
  reap(std::exchange(relay_, 0));
}

}  // namespace dojo::cluster
