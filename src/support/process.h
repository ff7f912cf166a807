#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "support/descriptor.h"

namespace dojo {

struct ProcessOptions {
  /// Past this, the process and its descendants are killed.
  std::chrono::milliseconds time_limit = std::chrono::minutes(5);
  /// `NAME=value` entries that add to this process's environment, or replace part of it.
  std::vector<std::string> environment;
  /// Where it runs; by default, here.
  std::filesystem::path directory;
  /// The file that is its standard input; by default, nothing.
  std::filesystem::path input;
};

struct ProcessResult {
  /// 128 plus the signal's number if one ended the process.
  int status = 0;
  bool timed_out = false;
  /// The first 16 MiB of standard output and of standard error.
  std::string output;
  std::string errors;

  bool succeeded() const { return status == 0 && !timed_out; }
};

/// Runs `command[0]`, looked up in $PATH, with no shell.
/// Fails only if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command,
                          const ProcessOptions& options = {});

/// Over a socket, as its length and its bytes. They fail once the other end has closed.
bool send_message(const Descriptor& socket, std::string_view bytes);
std::optional<std::string> receive_message(const Descriptor& socket);

/// A child whose standard input and output this process writes and reads. It shares this process's
/// standard error, and is killed with this object or this process.
class Conversation {
 public:
  Conversation(const std::vector<std::string>& command,
               const std::vector<std::string>& environment);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  /// False in a process that was forked from the one that began it.
  bool is_ours() const;
  // These are false if the child has stopped listening or talking.
  bool send(const void* data, std::size_t bytes);
  bool receive(void* data, std::size_t bytes);
  const Descriptor& socket() const;
  /// Waits a little for the child to end, and says how it did, as in `Segmentation fault`.
  std::string cause_of_end();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The absolute path of the executable file that run_process() would start.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);

/// Of the machine.
std::size_t physical_memory_bytes();

}  // namespace dojo
