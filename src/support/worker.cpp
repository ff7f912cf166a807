#include "support/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>

#include "support/error.h"

namespace dojo {
namespace {

void append_length(std::string& bytes, std::size_t length) {
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
}

std::optional<std::size_t> take_length(std::string_view& bytes) {
  std::size_t length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  return length;
}

void send_message(int pipe, const Worker::Message& message) {
  std::string bytes;
  append_length(bytes, message.size());
  for (const std::string& field : message) {
    append_length(bytes, field.size());
    bytes += field;
  }
  for (std::string_view left = bytes; !left.empty();) {
    const ssize_t written = ::write(pipe, left.data(), left.size());
    if (written < 0 && errno != EINTR) _exit(1);
    left.remove_prefix(std::max<ssize_t>(written, 0));
  }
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

/// Undoes whatever the host program, Python perhaps, has arranged for signals.
void detach_from_host(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  for (const int signal : {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGCHLD}) {
    std::signal(signal, SIG_DFL);
  }
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
}

}  // namespace

Worker::Worker(const std::function<void(const Send&)>& work, std::size_t memory_bytes) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::strerror(errno));
  pipe_ = Descriptor(ends[0]);
  const Descriptor writer(ends[1]);
  ::fcntl(pipe_.number(), F_SETFL, O_NONBLOCK);

  const pid_t parent = getpid();
  child_ = fork();
  if (child_ < 0) fail("cannot start a process: {}", std::strerror(errno));
  if (child_ > 0) return;
  try {
    detach_from_host(parent);
    limit_memory(memory_bytes);
    work([&](const Message& message) { send_message(writer.number(), message); });
  } catch (...) {
    // Nothing may unwind into the copy of the parent's code.
    _exit(1);
  }
  _exit(0);
}

Worker::~Worker() {
  if (has_ended()) return;
  ::kill(child_, SIGKILL);
  while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

double Worker::wait_for_any(std::span<Worker* const> workers) {
  constexpr int kMilliseconds = 50;
  constexpr double kLongestAwake = 0.2;
  std::vector<pollfd> watched;
  for (const Worker* worker : workers) {
    watched.push_back({worker->pipe_.number(), POLLIN, 0});
  }
  const auto start = std::chrono::steady_clock::now();
  ::poll(watched.data(), watched.size(), kMilliseconds);
  const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
  std::ranges::for_each(workers, &Worker::catch_up);
  return std::min(waited.count(), kLongestAwake);
}

/// The end of the pipe cannot say that the child has ended: another thread's fork may hold it open.
void Worker::catch_up() {
  if (has_ended()) return;
  int status = 0;
  // This fails if the host ignores SIGCHLD, though still only once the child has ended.
  if (::waitpid(child_, &status, WNOHANG) != 0) child_ = 0;
  if (WIFSIGNALED(status)) cause_ = strsignal(WTERMSIG(status));
  std::array<char, 16384> chunk{};
  for (ssize_t got = 0; (got = ::read(pipe_.number(), chunk.data(), chunk.size())) > 0;) {
    arrived_.append(chunk.data(), got);
  }
}

std::optional<Worker::Message> Worker::receive() {
  std::string_view left = arrived_;
  const std::optional<std::size_t> fields = take_length(left);
  if (!fields) return std::nullopt;
  Message message;
  while (message.size() < *fields) {
    const std::optional<std::size_t> length = take_length(left);
    if (!length || left.size() < *length) return std::nullopt;
    message.emplace_back(left.substr(0, *length));
    left.remove_prefix(*length);
  }
  arrived_.erase(0, arrived_.size() - left.size());
  return message;
}

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

}  // namespace dojo
