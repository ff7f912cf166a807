#include "support/cores.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace dojo {
namespace {

namespace fs = std::filesystem;

int cores_in_affinity() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// Reads either version of control groups. No limit reads "max" in one and -1 in the other.
std::optional<int> quota_of_group(const fs::path& group) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (std::ifstream limits(group / "cpu.max"); limits) {
    limits >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

}  // namespace

std::optional<int> core_quota(const fs::path& membership, const fs::path& mount) {
  std::optional<int> tightest;
  const auto consider = [&](const fs::path& group) {
    const std::optional<int> quota = quota_of_group(group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  };
  std::ifstream lines(membership);
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    fs::path group = mount / controllers;
    consider(group);
    for (const fs::path& step : fs::path(path).relative_path()) {
      group /= step;
      consider(group);
    }
  }
  return tightest;
}

int usable_cores() {
  const int allowed = std::max(1, cores_in_affinity());
  return std::min(allowed, core_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(allowed));
}

}  // namespace dojo
