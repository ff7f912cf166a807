// Times any program, and counts its instructions.
#pragma once

#include <functional>

#include "apps/scaling/design.h"

namespace dojo::scaling {

inline constexpr const char* kInstructions = "instructions";

struct CommandPlan {
  /// Words, which quotes may join, with `{NAME}` where a value goes. No shell reads it.
  std::string command;
  std::vector<Variation> variations;
  int repeats = 3;
  bool counts = true;
  /// Hears of each step.
  std::function<void(const std::string&)> tell;
};

/// Its metrics are `time`, in seconds, and kInstructions unless a warning says why not.
Experiment measure_command(const CommandPlan& plan, std::vector<std::string>& warnings);

}  // namespace dojo::scaling
