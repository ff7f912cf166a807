// Lets a host program, such as Python, end work that is waiting for a worker.
#pragma once

#include <functional>

namespace dojo {

/// It is no std::exception, so that nothing falls back on it or takes it for a verdict.
struct Interrupted {};

/// While it lives, waits on this thread ask `is_interrupted` often.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<bool()> is_interrupted);
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  std::function<bool()> outer_;
};

void throw_if_interrupted();

}  // namespace dojo
