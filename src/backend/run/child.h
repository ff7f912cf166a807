// Runs code that may crash or hang in a forked process. A lock that another thread held would stay
// held there, so only a worker, which has one thread, starts one.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/array.h"
#include "support/descriptor.h"

namespace dojo {

/// How a child ended.
struct Exit {
  enum class Kind : std::uint8_t {
    Done,
    /// Its caller no longer wanted it.
    Stopped,
    /// These three are faults of the code under test.
    Wrong,
    Crashed,
    TimedOut,
    OutOfMemory,
    /// An Error, and any other exception.
    Failed,
    InternalError,
  };

  Kind ending = Kind::Done;
  /// As in `the library crashes (Aborted)`.
  std::string cause;
  /// The last that it gave to Watch::report() and to Watch::allow().
  std::string report;
  std::size_t subject = 0;

  /// Throws a CheckFailure for a fault of the code under test, and else what the child threw.
  void require_done() const;
};

struct Mailbox;

/// Lets the child say what it is about to do, so that its parent can explain a crash.
class Watch {
 public:
  Watch(Mailbox& mailbox, int pipe) : mailbox_(mailbox), pipe_(pipe) {}

  /// The child is ended unless it says so again within `seconds`.
  void allow(double seconds, std::size_t subject = 0) const;
  /// Makes a call of the library, within `seconds` if those are given. `where` is as at_sizes()
  /// gives it, and `arrays` are the guarded arrays that the library gets, by name.
  int call(const std::function<int()>& library, const std::string& where,
           const std::vector<std::pair<std::string, Array>>& arrays,
           std::optional<double> seconds) const;
  /// What has been found so far, which outlasts a crash.
  void report(std::string_view bytes) const;
  bool is_hurried() const;

 private:
  Mailbox& mailbox_;
  int pipe_;
};

/// It is killed with this object or this process.
class Child {
 public:
  /// `work` may allocate `memory_bytes` beyond what this process has now.
  explicit Child(const std::function<void(const Watch&)>& work,
                 std::size_t memory_bytes = SIZE_MAX / 2);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Gives nothing if `descriptor` can be read before the child has ended.
  std::optional<Exit> wait(int descriptor = -1);
  Exit stop();
  void hurry();

 private:
  /// False once the pipe has closed.
  bool read_reports();
  bool is_overdue(double waited);
  int reap();
  Exit exit_with(Exit::Kind ending, std::string cause) const;
  Exit explain(int status) const;

  std::shared_ptr<Mailbox> mailbox_;
  pid_t process_ = 0;
  Descriptor pipe_;
  std::string arrived_;
  std::string report_;
  std::uint64_t beats_ = 0;
  double silence_ = 0;
};

}  // namespace dojo
