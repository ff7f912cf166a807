#include "support/interruption.h"

#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <utility>

namespace dojo {
namespace {

thread_local std::function<bool()> host_is_interrupted;

}  // namespace

InterruptionScope::InterruptionScope(std::function<bool()> is_interrupted)
    : outer_(std::exchange(host_is_interrupted, std::move(is_interrupted))) {}

InterruptionScope::~InterruptionScope() { host_is_interrupted = std::move(outer_); }

int wait_unless_interrupted(int child) {
  const auto is_interrupted = [] { return host_is_interrupted && host_is_interrupted(); };
  int status = 0;
  while (!is_interrupted()) {
    // If the host ignores SIGCHLD this fails, though still only once the child has ended.
    if (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (is_interrupted()) throw Interrupted();
    return status;
  }
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  throw Interrupted();
}

}  // namespace dojo
