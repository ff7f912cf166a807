#include "search/machine_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <thread>

#include "run/timing.h"

namespace dojo::search {

MachineLock::MachineLock(const std::filesystem::path& file, MachineUse use, double patience_seconds,
                         const Stop& stop)
    : file_(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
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
