#pragma once

#include <filesystem>
#include <optional>

namespace dojo {

/// The cores that this process may use, given its affinity and its control group's quota.
int usable_cores();

/// The tightest CPU quota, in cores rounded up, on the control groups that `membership` lists (in
/// the format of /proc/self/cgroup) or on their ancestors under `mount`.
std::optional<int> core_quota(const std::filesystem::path& membership,
                              const std::filesystem::path& mount);

}  // namespace dojo
