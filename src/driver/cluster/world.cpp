#include "driver/cluster/world.h"

#include <fcntl.h>
#include <sched.h>

#include <cstring>
#include <system_error>

#include "support/error.h"
#include "support/files.h"
#include "support/launcher.h"
#include "support/process.h"

namespace dojo::cluster {
namespace {

constexpr std::string_view kRelaySource =
#include "relay.c.inc"
    ;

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

World::World() {
  use_all_cores();
  const TemporaryDirectory directory;
  compile_with_mpi(kRelaySource, directory.path() / "relay");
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
  fail_to_join_ranks();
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
