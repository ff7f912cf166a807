#include "binding/building.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "binding/operand.h"

namespace dojo::python {
namespace {

struct Gate {
  std::mutex mutex;
  std::condition_variable changed;
  int builders = 0;
  int forks = 0;
};

/// Never destroyed, as a daemon thread may be building at exit.
Gate* gate = new Gate;
/// A signal's handler that runs during a build may start another, or fork.
thread_local int nested_builds = 0;
thread_local bool is_forking = false;

void enter_gate() {
  if (nested_builds++ > 0) return;
  std::unique_lock lock(gate->mutex);
  gate->changed.wait(lock, [] { return gate->forks == 0; });
  ++gate->builders;
}

void leave_gate() {
  if (--nested_builds > 0) return;
  const std::scoped_lock lock(gate->mutex);
  --gate->builders;
  gate->changed.notify_all();
}

int own_builders() { return nested_builds > 0 ? 1 : 0; }

void before_fork() {
  const nb::gil_scoped_release unlocked;
  std::unique_lock lock(gate->mutex);
  is_forking = true;
  ++gate->forks;
  gate->changed.wait(lock, [] { return gate->builders == own_builders(); });
}

void after_fork_in_parent() {
  if (!std::exchange(is_forking, false)) return;
  const std::scoped_lock lock(gate->mutex);
  --gate->forks;
  gate->changed.notify_all();
}

/// Threads that the child lacks may have been waiting at the old gate.
void after_fork_in_child() {
  is_forking = false;
  gate = new Gate;
  gate->builders = own_builders();
}

}  // namespace

Building::Building() { enter_gate(); }

Building::~Building() { leave_gate(); }

void let_forks_pass() {
  leave_gate();
  enter_gate();
}

void make_forks_wait_for_builds() {
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before_fork),
      nb::arg("after_in_parent") = nb::cpp_function(after_fork_in_parent),
      nb::arg("after_in_child") = nb::cpp_function(after_fork_in_child));
}

}  // namespace dojo::python
