// What this machine can do with each target.
#pragma once

#include <string>

#include "backend/run/venue.h"

namespace dojo {

struct TargetStatus {
  Target target;
  /// Its name and version, or else why there is none.
  std::string compiler;
  bool can_compile = false;
  Venue venue;
};

TargetStatus status_of(const Target& target);

}  // namespace dojo
