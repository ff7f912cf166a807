// Lets a host program, such as Python, end work that is waiting for a child process.
#pragma once

#include <functional>

namespace dojo {

/// It is no std::exception, so that nothing falls back on it or takes it for a verdict.
struct Interrupted {};

/// While it lives, waits on this thread ask `is_interrupted` before they start and at each signal.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<bool()> is_interrupted);
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  std::function<bool()> outer_;
};

/// Returns the status of a child once it has ended; or kills it, and throws Interrupted.
int wait_unless_interrupted(int child);

}  // namespace dojo
