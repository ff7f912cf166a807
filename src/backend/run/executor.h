// Where a target's code can be run, if anywhere.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/target/target.h"

namespace dojo {

/// By default, this process.
struct Executor {
  /// Why the code cannot be run, with what to install. Empty if it can.
  std::string obstacle;
  /// Starts the harness, which runs code in a process of its own. Empty if none is needed.
  std::vector<std::string> command;
  std::vector<std::string> environment;
  /// The runner, as messages name it. Empty if there is none.
  std::string runner;
  /// Its times say nothing of real hardware.
  bool is_emulated = false;
  /// The GPU, or the processor behind a runner. Empty for this machine's own.
  std::string processor;

  bool can_run() const { return obstacle.empty(); }
  bool is_this_process() const { return command.empty(); }
};

/// The first call for a target may compile the harness and start its runner.
Executor executor_of(const Target& target);

/// Fails unless code can be timed there. `purpose` is as in `tune softmax`.
void require_real_times(const Executor& executor, const std::string& purpose);

}  // namespace dojo
