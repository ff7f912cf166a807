// What this machine can do with each target.
#pragma once

#include <filesystem>
#include <optional>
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

/// Where the costs that were measured on this kind of processor are kept, as a target file.
std::optional<std::filesystem::path> host_costs_file();
/// As target_named(), but `host` has those costs if there are any.
Target target_with_known_costs(const std::string& name);

}  // namespace dojo
