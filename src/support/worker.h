// Work in a forked process, which can be watched, limited and ended.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/descriptor.h"

namespace dojo {

/// A child process. It ends with this object or this process, and ignores Ctrl-C, which is for its
/// parent to answer.
class Worker {
 public:
  using Message = std::vector<std::string>;
  using Send = std::function<void(const Message&)>;

  /// `work` may allocate `memory_bytes` beyond what this process has now.
  Worker(const std::function<void(const Send&)>& work, std::size_t memory_bytes);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Sleeps until one of the workers has news, or for a twentieth of a second. Returns the seconds
  /// that passed, leaving out any for which this process was suspended.
  static double wait_for_any(std::span<Worker* const> workers);

  /// The next whole message that has arrived.
  std::optional<Message> receive();
  /// Once this is true, all of its messages have arrived.
  bool has_ended() const { return child_ == 0; }
  /// Why it ended early, as in `Segmentation fault`.
  const std::string& cause_of_death() const { return cause_; }

 private:
  void catch_up();

  pid_t child_ = 0;
  Descriptor pipe_;
  std::string arrived_;
  std::string cause_ = "it ended";
};

/// Of the machine.
std::size_t physical_memory_bytes();

}  // namespace dojo
