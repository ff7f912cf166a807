#include "backend/run/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <new>
#include <stdexcept>

#include "backend/run/check/failure.h"
#include "backend/run/check/guarded.h"
#include "backend/run/timing.h"

namespace dojo {

/// Text that can live in shared memory. What does not fit is cut off.
template <std::size_t kCapacity>
class FixedText {
 public:
  void set(std::string_view text) { length_ = text.copy(bytes_.data(), kCapacity); }
  std::string get() const { return {bytes_.data(), std::min(length_, kCapacity)}; }

 private:
  std::array<char, kCapacity> bytes_{};
  std::size_t length_ = 0;
};

struct NamedRegion {
  FixedText<128> name;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// Memory that parent and child share, so that no message wakes the parent during a timing.
struct Mailbox {
  std::optional<Exit::Kind> ending;
  FixedText<8192> cause;

  std::atomic<double> allowance = INFINITY;
  std::atomic<std::uint64_t> beats = 0;
  std::atomic<std::size_t> subject = 0;
  std::atomic<bool> is_hurried = false;

  bool is_in_library = false;
  FixedText<1024> where;
  std::array<NamedRegion, 64> regions;
  std::size_t region_count = 0;
  volatile std::uintptr_t fault_address = 0;
};

namespace {

/// Set in the child alone.
Mailbox* mailbox_for_signals = nullptr;

std::shared_ptr<Mailbox> shared_mailbox() {
  void* const memory =
      mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("cannot start a process: {}", std::strerror(errno));
  return {new (memory) Mailbox, [](Mailbox* mailbox) { munmap(mailbox, sizeof(Mailbox)); }};
}

void note_fault(int signal, siginfo_t* info, void* /*context*/) {
  mailbox_for_signals->fault_address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  raise(signal);  // The handler has been reset, so this ends the process.
}

void watch_for_faults(Mailbox& mailbox) {
  mailbox_for_signals = &mailbox;
  struct sigaction action{};
  action.sa_sigaction = note_fault;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
}

void limit_memory(std::size_t more_bytes) {
  constexpr int kDataField = 6;
  std::ifstream status("/proc/self/statm");
  std::size_t pages = 0;
  for (int field = 0; field < kDataField; ++field) {
    status >> pages;
  }
  rlimit limit{};
  if (!status || getrlimit(RLIMIT_DATA, &limit) != 0) return;
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, (pages * sysconf(_SC_PAGESIZE)) + more_bytes);
  setrlimit(RLIMIT_DATA, &limit);
}

void work_and_say_how(const std::function<void()>& work, Mailbox& mailbox) {
  const auto end = [&](Exit::Kind ending, std::string_view cause) {
    mailbox.cause.set(cause);
    mailbox.ending = ending;
  };
  try {
    work();
    end(Exit::Kind::Done, "");
  } catch (const CheckFailure& failure) {
    end(Exit::Kind::Wrong, failure.what());
  } catch (const Error& error) {
    end(Exit::Kind::Failed, error.what());
  } catch (const std::bad_alloc&) {
    end(Exit::Kind::OutOfMemory, "not enough memory");
  } catch (const std::exception& error) {
    end(Exit::Kind::InternalError, error.what());
  }
}

std::string explain_fault(const Mailbox& mailbox) {
  const std::uintptr_t address = mailbox.fault_address;
  std::string explanation = "crashes (segmentation fault)";
  std::uintptr_t nearest = check::kGuardBytes;
  for (std::size_t i = 0; i < std::min(mailbox.region_count, mailbox.regions.size()); ++i) {
    const NamedRegion& region = mailbox.regions[i];
    if (address >= region.begin && address < region.end) {
      return fmt::format("writes to its input {}", region.name.get());
    }
    const bool is_before = address < region.begin;
    const std::uintptr_t distance = is_before ? region.begin - address : address - region.end;
    if (distance >= nearest) continue;
    nearest = distance;
    explanation = fmt::format("touches memory {} of {}",
                              is_before ? "before the start" : "past the end", region.name.get());
  }
  return explanation;
}

void write_whole(int pipe, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(pipe, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) _exit(1);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace

void Exit::require_done() const {
  switch (ending) {
    case Exit::Kind::Done: return;
    case Exit::Kind::Wrong: throw CheckFailure(cause);
    case Exit::Kind::Crashed:
    case Exit::Kind::TimedOut: check::reject("{}", cause);
    case Exit::Kind::Stopped:
    case Exit::Kind::OutOfMemory: fail("cannot check the library: {}", cause);
    case Exit::Kind::Failed: throw Error(cause);
    case Exit::Kind::InternalError: throw std::logic_error(cause);
  }
}

void Watch::allow(double seconds, std::size_t subject) const {
  mailbox_.subject = subject;
  ++mailbox_.beats;
  mailbox_.allowance = seconds;
}

int Watch::call(const std::function<int()>& library, const std::string& where,
                const std::vector<std::pair<std::string, Array>>& arrays,
                std::optional<double> seconds) const {
  mailbox_.where.set(where);
  mailbox_.region_count = std::min(arrays.size(), mailbox_.regions.size());
  for (std::size_t i = 0; i < mailbox_.region_count; ++i) {
    const auto& [name, array] = arrays[i];
    NamedRegion& region = mailbox_.regions[i];
    region.name.set(name);
    region.begin = reinterpret_cast<std::uintptr_t>(array.data());
    region.end = region.begin + array.bytes();
  }
  if (seconds) allow(*seconds);
  mailbox_.is_in_library = true;
  const int code = library();
  mailbox_.is_in_library = false;
  if (seconds) allow(INFINITY);
  return code;
}

void Watch::report(std::string_view bytes) const {
  const std::size_t length = bytes.size();
  write_whole(pipe_, {reinterpret_cast<const char*>(&length), sizeof length});
  write_whole(pipe_, bytes);
}

bool Watch::is_hurried() const { return mailbox_.is_hurried; }

Child::Child(const std::function<void(const Watch&)>& work, std::size_t memory_bytes)
    : mailbox_(shared_mailbox()) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
  pipe_ = Descriptor(ends[0]);
  const Descriptor writer(ends[1]);
  ::fcntl(pipe_.number(), F_SETFL, O_NONBLOCK);

  process_ = fork();
  if (process_ < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (process_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  watch_for_faults(*mailbox_);
  limit_memory(memory_bytes);
  work_and_say_how([&] { work(Watch(*mailbox_, writer.number())); }, *mailbox_);
  _exit(0);
}

Child::~Child() {
  if (process_ == 0) return;
  ::kill(process_, SIGKILL);
  reap();
}

std::optional<Exit> Child::wait(int descriptor) {
  constexpr int kNapMilliseconds = 100;
  while (true) {
    std::array<pollfd, 2> watched{{{pipe_.number(), POLLIN, 0}, {descriptor, POLLIN, 0}}};
    const Stopwatch waiting;
    ::poll(watched.data(), watched.size(), kNapMilliseconds);
    if (!read_reports()) return explain(reap());
    if (watched[1].revents != 0) return std::nullopt;
    if (!is_overdue(waiting.seconds())) continue;
    Exit exit = stop();
    exit.ending = Exit::Kind::TimedOut;
    exit.cause = fmt::format("the library does not return within {:.3g} s{}",
                             mailbox_->allowance.load(), mailbox_->where.get());
    return exit;
  }
}

Exit Child::stop() {
  ::kill(process_, SIGKILL);
  reap();
  read_reports();
  return exit_with(Exit::Kind::Stopped, "it was stopped");
}

void Child::hurry() { mailbox_->is_hurried = true; }

bool Child::read_reports() {
  std::array<char, 65'536> chunk;
  ssize_t got = 0;
  while ((got = ::read(pipe_.number(), chunk.data(), chunk.size())) > 0) {
    arrived_.append(chunk.data(), got);
  }
  for (std::size_t length = 0; arrived_.size() >= sizeof length;) {
    std::memcpy(&length, arrived_.data(), sizeof length);
    if (arrived_.size() - sizeof length < length) break;
    report_ = arrived_.substr(sizeof length, length);
    arrived_.erase(0, sizeof length + length);
  }
  return got != 0;
}

bool Child::is_overdue(double waited) {
  // Time for which the whole job was suspended is not held against the child.
  constexpr double kLongestAwake = 0.3;
  const double allowance = mailbox_->allowance;
  const std::uint64_t beats = mailbox_->beats;
  const bool has_spoken = std::exchange(beats_, beats) != beats;
  silence_ = has_spoken ? 0 : silence_ + std::min(waited, kLongestAwake);
  return silence_ > allowance;
}

int Child::reap() {
  int status = 0;
  while (::waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status;
}

Exit Child::exit_with(Exit::Kind ending, std::string cause) const {
  return {ending, std::move(cause), report_, mailbox_->subject};
}

Exit Child::explain(int status) const {
  const Mailbox& mailbox = *mailbox_;
  if (mailbox.ending) return exit_with(*mailbox.ending, mailbox.cause.get());
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (signal == SIGKILL)
    return exit_with(Exit::Kind::OutOfMemory, "its process was killed, perhaps for want of memory");
  const std::string cause = signal != 0 ? strsignal(signal) : "it ends the process";
  std::string deed = fmt::format("a crash ({}) followed a call of the library", cause);
  if (mailbox.is_in_library) {
    deed = "the library " +
           (signal == SIGSEGV ? explain_fault(mailbox) : fmt::format("crashes ({})", cause));
  }
  return exit_with(Exit::Kind::Crashed, deed + mailbox.where.get());
}

}  // namespace dojo
