#include "tune/search/machine_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>

#include "backend/run/timing.h"

namespace dojo::search {

std::filesystem::path lock_of_this_host(const std::filesystem::path& file) {
  if (file.empty()) return file;
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::ranges::replace(host, '/', '_');
  return file.parent_path() /
         fmt::format("{}-{}{}", file.stem().string(), host.data(), file.extension().string());
}

MachineLock::MachineLock(const std::filesystem::path& file, MachineUse use, double patience_seconds,
                         const Stop& stop)
    : file_(::open(lock_of_this_host(file).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  const int operation = (use == MachineUse::Time ? LOCK_EX : LOCK_SH) | LOCK_NB;
  const Stopwatch waiting;
  while (file_.is_open() && ::flock(file_.number(), operation) != 0 && errno == EWOULDBLOCK) {
    if (waiting.seconds() > patience_seconds || stop()) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

/// Closing would not be enough while a forked child has the file open.
MachineLock::~MachineLock() {
  if (file_.is_open()) ::flock(file_.number(), LOCK_UN);
}

}  // namespace dojo::search
