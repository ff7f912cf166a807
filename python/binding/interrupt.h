// Ctrl-C during a kernel's call.
//
// The kernel's loops poll nothing. Instead SIGINT starts a timer, which interrupts the main thread
// until it is found in the kernel's own code, where it holds no lock and owns no memory. Python's
// handlers run there. If one raises, each thread jumps out of the kernel's code in the same way: a
// member of an OpenMP team to the end of its share, so that the team ends as usual.
#pragma once

#include <cstdint>
#include <functional>

#include "driver/call/signature.h"

namespace dojo::python {

/// A library's `dojo_team_watcher`: see backend/emit/c/watcher.c.
struct TeamWatcher {
  /// Called before a parallel region. Unless it returns true, the others are not called.
  bool (*begin)();
  void (*run)(int worker, void (*share)(void*), void* arguments);
  void (*end)();
};

extern const TeamWatcher kTeamWatcher;

/// The machine code of one loaded library, whose calls Ctrl-C can end.
class InterruptibleCode {
 public:
  explicit InterruptibleCode(const void* function_in_it);

  /// Runs `call` without the GIL. It may be left by a jump, so it must only call into the library.
  /// Throws what a handler raised, once no thread is in the call.
  void run(Shape sizes, const std::function<void()>& call) const;

  bool contains(std::uintptr_t address) const { return start_ <= address && address < end_; }

 private:
  std::uintptr_t start_ = 0;
  std::uintptr_t end_ = 0;
  /// When, and at what sizes, a call last looked at the handler of SIGINT.
  mutable std::uint64_t last_look_ = 0;
};

/// With the GIL, before any call.
void prepare_for_interrupts();

}  // namespace dojo::python
