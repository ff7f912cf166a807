// What this machine can do with each target.
#pragma once

#include <string>

#include "backend/run/executor.h"

namespace dojo {

struct TargetStatus {
  Target target;
  /// Its name and version, or else why there is none.
  std::string compiler;
  bool can_compile = false;
  Executor executor;
};

TargetStatus status_of(const Target& target);

}  // namespace dojo
