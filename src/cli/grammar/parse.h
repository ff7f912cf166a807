// The command line. CLI11 is slow to compile, so nothing outside this folder sees it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "cli/commands.h"
#include "dojo/error.h"

namespace dojo::cli {

using Words = std::vector<std::string>;
/// With its own flags bound.
using Command = std::function<void(const Invocation&)>;

class UsageError : public Error {
 public:
  using Error::Error;
};

struct CommandLine {
  Command command;
  Invocation invocation;
};

/// Nothing if the words ask for help, the version or completions, which are then printed.
std::optional<CommandLine> parse_command_line(const Words& words);

}  // namespace dojo::cli
