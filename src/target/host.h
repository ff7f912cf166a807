// What the machine that runs Dojo says about itself.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "target/target.h"

namespace dojo {

/// The widest instruction set that both the processor and the operating system support.
InstructionSet host_instructions();

/// The size of the first core's data cache at `level`, from 1 to 3.
std::optional<std::int64_t> host_cache_bytes(int level);

/// The tightest CPU quota, in cores rounded up, on the control groups that `membership` lists (in
/// the format of /proc/self/cgroup) or on their ancestors under `mount`.
std::optional<int> core_quota(const std::filesystem::path& membership,
                              const std::filesystem::path& mount);

}  // namespace dojo
