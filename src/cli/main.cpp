#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include "backend/worker/serve.h"
#include "backend/worker/worker.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/grammar/parse.h"
#include "support/launcher.h"

namespace dojo::cli {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

int report(const std::string& message, bool json, int status) {
  // An error in a file starts with its place.
  const bool has_heading = message.find(": error: ") < message.find('\n');
  std::fputs(fmt::format("{}{}\n", has_heading ? "" : "dojo: error: ", message).c_str(), stderr);
  if (json && std::ferror(stdout) == 0) print_error_json(message);
  return status;
}

void carry_out(CommandLine& line) {
  Invocation& invocation = line.invocation;
  // Among ranks only the first need have the files, and it reads them itself.
  const bool is_among_ranks = invocation.command == "tune" && is_launched_among_ranks();
  const std::vector<Array> constants =
      is_among_ranks ? std::vector<Array>{} : read_constants(invocation, invocation.options);
  line.command(invocation);
}

int run(const Words& words) {
  const bool json = std::ranges::count(words, "--json") > 0;
  try {
    if (std::optional<CommandLine> line = parse_command_line(words)) carry_out(*line);
  } catch (const UsageError& error) {
    return report(error.what(), json, kBadUsage);
  } catch (const std::bad_alloc&) {
    return report("not enough memory", json, kBadInput);
  } catch (const std::exception& error) {
    return report(error.what(), json, kBadInput);
  }
  if (std::fflush(stdout) == 0) return 0;
  return report("cannot write to standard output: " + std::generic_category().message(errno), false,
                kBadInput);
}

}  // namespace
}  // namespace dojo::cli

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == dojo::worker::kServeFlag) return dojo::worker::serve(argv[2]);
  dojo::worker::use_this_program();
  // A limit on file size then fails the write, which is reported, instead of ending the process.
  std::signal(SIGXFSZ, SIG_IGN);
  // A parent that ignores this signal passes that on, and the compiler's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  return dojo::cli::run({argv + 1, argv + argc});
}
