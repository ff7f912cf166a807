#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <system_error>
#include <thread>

#include "support/descriptor.h"
#include "support/error.h"

namespace dojo {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostCapturedBytes = std::size_t{16} << 20;

[[noreturn]] void fail_to_run(const std::string& program, int code) {
  fail("cannot run {}: {}", program, std::generic_category().message(code));
}

Pipe make_pipe(const std::string& program) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_run(program, errno);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<std::string> environment_with(const std::vector<std::string>& additions) {
  std::vector<std::string> entries = additions;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view prefix = inherited.substr(0, inherited.find('=') + 1);
    const auto replaces = [&](const std::string& added) { return added.starts_with(prefix); };
    if (std::ranges::none_of(additions, replaces)) entries.emplace_back(inherited);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

/// Kills a process group if this process dies, however it does. The group inherits one end of a
/// pipe, and the system signals that end's owner when the other end closes.
class Lifeline {
 public:
  explicit Lifeline(const std::string& program) : pipe_(make_pipe(program)) {}
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;
  ~Lifeline() {
    if (is_ours()) ::fcntl(far_end(), F_SETFL, 0);
  }

  bool is_ours() const { return ::getpid() == owner_; }
  int far_end() const { return pipe_.reader.number(); }
  void attach(pid_t group) const {
    ::fcntl(far_end(), F_SETOWN, -group);
    ::fcntl(far_end(), F_SETSIG, SIGKILL);
    ::fcntl(far_end(), F_SETFL, O_ASYNC);
  }

 private:
  Pipe pipe_;
  pid_t owner_ = ::getpid();
};

namespace {

/// The child's ends of its standard streams. With no input, it reads the options' file.
struct Streams {
  std::optional<int> input;
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

/// The child leads a new process group, so that its descendants can be killed with it.
pid_t spawn(std::vector<std::string> command, const ProcessOptions& options, const Streams& streams,
            const Lifeline& lifeline) {
  std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> argv = null_terminated(command);
  const std::vector<char*> envp = null_terminated(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO);
  if (streams.errors != STDERR_FILENO) {
    posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO);
  }
  // Copying a descriptor onto itself keeps it open in the new program.
  posix_spawn_file_actions_adddup2(&actions, lifeline.far_end(), lifeline.far_end());
  if (streams.input) {
    posix_spawn_file_actions_adddup2(&actions, *streams.input, STDIN_FILENO);
  } else {
    const char* const file = options.input.empty() ? "/dev/null" : options.input.c_str();
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, file, O_RDONLY, 0);
  }
  if (!options.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int code = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail_to_run(command[0], code);
  lifeline.attach(child);
  return child;
}

/// Takes what a ready pipe holds, and stops watching it at its end.
void drain(pollfd& watched, std::string& text) {
  if (watched.revents == 0) return;
  std::array<char, 16384> chunk{};
  const ssize_t got = ::read(watched.fd, chunk.data(), chunk.size());
  if (got > 0) {
    text.append(chunk.data(),
                std::min(static_cast<std::size_t>(got), kMostCapturedBytes - text.size()));
  } else if (got == 0 || errno != EINTR) {
    watched.fd = -1;
  }
}

/// False if the deadline came before both streams ended.
bool capture(const Pipe& output, const Pipe& errors, Clock::time_point deadline,
             ProcessResult& result) {
  constexpr std::chrono::milliseconds kLongestPoll = std::chrono::minutes(1);
  std::array<pollfd, 2> watched{
      {{output.reader.number(), POLLIN, 0}, {errors.reader.number(), POLLIN, 0}}};
  while (watched[0].fd >= 0 || watched[1].fd >= 0) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    const int wait = static_cast<int>(std::min(left, kLongestPoll).count());
    if (::poll(watched.data(), watched.size(), wait) <= 0) continue;
    drain(watched[0], result.output);
    drain(watched[1], result.errors);
  }
  return true;
}

/// A child may close its streams and live on, so the deadline holds here too.
void reap(pid_t child, const std::string& program, Clock::time_point deadline,
          ProcessResult& result) {
  int status = 0;
  while (true) {
    if (result.timed_out) ::kill(-child, SIGKILL);
    const pid_t ended = ::waitpid(child, &status, result.timed_out ? 0 : WNOHANG);
    if (ended == child) break;
    if (ended < 0 && errno != EINTR) {
      fail("cannot learn how {} ended: this process ignores SIGCHLD or reaps all children",
           program);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    result.timed_out = result.timed_out || Clock::now() >= deadline;
  }
  result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool send_all(const Descriptor& socket, const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t sent =
        ::send(socket.number(), static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    done += static_cast<std::size_t>(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool receive_all(const Descriptor& socket, void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t got = ::read(socket.number(), static_cast<char*>(data) + done, bytes - done);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
  }
  return true;
}

bool is_executable_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options) {
  if (command.empty()) internal_error("an empty command");
  const Clock::time_point deadline = Clock::now() + options.time_limit;
  Pipe output = make_pipe(command[0]);
  Pipe errors = make_pipe(command[0]);
  const Lifeline lifeline(command[0]);
  const pid_t child = spawn(
      command, options, {std::nullopt, output.writer.number(), errors.writer.number()}, lifeline);
  output.writer.close();
  errors.writer.close();

  ProcessResult result;
  result.timed_out = !capture(output, errors, deadline, result);
  reap(child, command[0], deadline, result);
  return result;
}

bool send_message(const Descriptor& socket, std::string_view bytes) {
  const std::uint64_t length = bytes.size();
  return send_all(socket, &length, sizeof length) && send_all(socket, bytes.data(), length);
}

std::optional<std::string> receive_message(const Descriptor& socket) {
  std::uint64_t length = 0;
  if (!receive_all(socket, &length, sizeof length)) return std::nullopt;
  std::string bytes(length, '\0');
  if (!receive_all(socket, bytes.data(), length)) return std::nullopt;
  return bytes;
}

struct Conversation::State {
  explicit State(const std::string& program) : program(program), lifeline(program) {}

  std::string program;
  Lifeline lifeline;
  /// Unlike a pipe, a socket can be written without the risk of SIGPIPE.
  Descriptor socket;
  pid_t child = 0;
};

Conversation::Conversation(const std::vector<std::string>& command,
                           const std::vector<std::string>& environment)
    : state_(std::make_unique<State>(command.at(0))) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to_run(command[0], errno);
  }
  state_->socket = Descriptor(ends[0]);
  const Descriptor far(ends[1]);
  state_->child =
      spawn(command, {.environment = environment}, {far.number(), far.number()}, state_->lifeline);
}

Conversation::~Conversation() {
  if (state_->child == 0 || !is_ours()) return;
  ::kill(-state_->child, SIGKILL);
  ::waitpid(state_->child, nullptr, 0);
}

bool Conversation::is_ours() const { return state_->lifeline.is_ours(); }

const Descriptor& Conversation::socket() const { return state_->socket; }

bool Conversation::send(const void* data, std::size_t bytes) {
  return send_all(state_->socket, data, bytes);
}

bool Conversation::receive(void* data, std::size_t bytes) {
  return receive_all(state_->socket, data, bytes);
}

std::string Conversation::cause_of_end() {
  constexpr int kFirstSignal = 128;
  ProcessResult result;
  reap(std::exchange(state_->child, 0), state_->program, Clock::now() + std::chrono::seconds(2),
       result);
  if (result.timed_out) return "it stopped answering";
  const int signal = result.status - kFirstSignal;
  return signal > 0 && signal < NSIG ? strsignal(signal) : fmt::format("status {}", result.status);
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    if (!is_executable_file(name)) return std::nullopt;
    return std::filesystem::absolute(name);
  }
  const std::string directories = environment_variable("PATH").value_or("/bin:/usr/bin");
  for (std::size_t start = 0; start <= directories.size();) {
    const std::size_t end = std::min(directories.find(':', start), directories.size());
    const auto candidate = std::filesystem::path(directories.substr(start, end - start)) / name;
    if (is_executable_file(candidate)) return std::filesystem::absolute(candidate);
    start = end + 1;
  }
  return std::nullopt;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Dojo never sets any.
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::size_t physical_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

}  // namespace dojo
