#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace dojo {

struct ProcessOptions {
  /// Past this, the process and its descendants are killed.
  std::chrono::milliseconds time_limit = std::chrono::minutes(5);
  /// `NAME=value` entries that add to this process's environment, or replace part of it.
  std::vector<std::string> environment;
  /// Where it runs; by default, here.
  std::filesystem::path directory;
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

/// Runs `command[0]`, looked up in $PATH, with no shell and with nothing on standard input.
/// Fails only if it cannot be started.
ProcessResult run_process(const std::vector<std::string>& command,
                          const ProcessOptions& options = {});

/// The absolute path of the executable file that run_process() would start.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// An empty variable counts as unset.
std::optional<std::string> environment_variable(const char* name);

}  // namespace dojo
