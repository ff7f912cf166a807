#include "backend/run/executor.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "backend/run/compile.h"
#include "backend/run/harness.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo {
namespace {

using Command = std::vector<std::string>;
using Greeting = std::map<std::string, std::string>;

constexpr std::chrono::seconds kRunnerPatience{60};

Command followed_by(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

Command emulator_for(const Target& target) {
  Command command{fmt::format("qemu-{}", name_of(target.instructions.architecture)), "-cpu", "max"};
  if (target.is(Architecture::RiscV)) {
    command.back() = fmt::format("rv64,v=true,vlen={},vext_spec=v1.0", 8 * target.vector_bytes);
  }
  return command;
}

bool names_program(const Command& command, std::string_view prefix) {
  return std::ranges::any_of(command, [&](const std::string& word) {
    return std::filesystem::path(word).filename().string().starts_with(prefix);
  });
}

void require_runner(const Command& runner) {
  if (runner.empty() || find_program(runner.front())) return;
  if (runner.front().find('/') != std::string::npos && std::filesystem::exists(runner.front())) {
    fail("the runner {} is not executable", in_quotes(runner.front()));
  }
  const std::map<std::string_view, std::string_view> packages{
      {"qemu-", "qemu-user"}, {"oclgrind", "oclgrind"}, {"ssh", "openssh-client"}, {"adb", "adb"}};
  std::string advice;
  for (const auto& [program, package] : packages) {
    if (names_program({runner.front()}, program)) {
      advice = fmt::format(" (on Debian: apt install {})", package);
    }
  }
  fail("cannot find the runner {}{}", in_quotes(runner.front()), advice);
}

/// The harness's file, here and wherever the runner has been given a copy.
class Installation {
 public:
  Installation(const Target& target, Command runner)
      : runner_(std::move(runner)), path_(directory_.path() / "harness") {
    compile_harness(target, path_);
    // This is where Debian's cross compilers keep the C library that the emulator needs.
    const auto libraries =
        fmt::format("/usr/{}-linux-gnu", name_of(target.instructions.architecture));
    if (is_foreign(target) && !environment_variable("QEMU_LD_PREFIX")) {
      environment_.push_back("QEMU_LD_PREFIX=" + libraries);
    }
  }
  Installation(const Installation&) = delete;
  Installation& operator=(const Installation&) = delete;

  ~Installation() {
    if (!is_uploaded_ || ::getpid() != owner_) return;
    try {
      run({"rm", "-f", path_});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only a small file is left behind.
    }
  }

  /// A runner that cannot see this machine's files is sent the harness.
  Greeting greet(std::string_view instructions) {
    const auto ask = [&] { return run({path_, std::string(instructions)}); };
    ProcessResult result = ask();
    if (!has_greeting(result) && !result.timed_out && !runner_.empty() && upload()) result = ask();
    if (!has_greeting(result)) {
      fail("{} cannot start a program of the target's: {}",
           runner_.empty() ? "this machine" : "the runner " + in_quotes(runner_.front()),
           why_no_greeting(result));
    }
    Greeting greeting;
    std::istringstream lines(result.output);
    for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);) {
      greeting[key] = printable(value);
    }
    return greeting;
  }

  Command command() const { return followed_by(runner_, {path_}); }
  const Command& environment() const { return environment_; }

 private:
  static bool has_greeting(const ProcessResult& result) {
    return result.succeeded() && result.output.starts_with("harness=dojo\n");
  }

  static std::string why_no_greeting(const ProcessResult& result) {
    const auto first_line = [](const std::string& text) { return text.substr(0, text.find('\n')); };
    if (result.timed_out) return "it does not answer";
    if (!result.output.empty() && !result.output.starts_with("harness=")) {
      return "it must print nothing of its own, and prints " + in_quotes(first_line(result.output));
    }
    return result.errors.empty() ? "it says nothing" : printable(first_line(result.errors));
  }

  ProcessResult run(const Command& words, const std::filesystem::path& input = {}) const {
    return run_process(
        followed_by(runner_, words),
        {.time_limit = kRunnerPatience, .environment = environment_, .input = input});
  }

  /// No word here needs quoting, so it does not matter whether the runner has a shell.
  bool upload() {
    const ProcessResult made = run({"mktemp"});
    const std::string path = made.output.substr(0, made.output.find('\n'));
    const auto is_plain = [](unsigned char character) {
      return std::isalnum(character) != 0 ||
             std::string_view("/._-").find(character) != std::string_view::npos;
    };
    if (!made.succeeded() || !path.starts_with('/') || !std::ranges::all_of(path, is_plain)) {
      return false;
    }
    const std::string own = std::exchange(path_, path);
    is_uploaded_ = true;
    return run({"dd", "of=" + path}, own).succeeded() && run({"chmod", "700", path}).succeeded();
  }

  TemporaryDirectory directory_;
  Command runner_;
  Command environment_;
  std::string path_;
  pid_t owner_ = ::getpid();
  bool is_uploaded_ = false;
};

bool is_emulator(const Target& target, const Command& runner, Greeting& greeting) {
  std::string own_boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> own_boot;
  if (greeting["boot"] == own_boot && is_foreign(target)) return true;
  if (greeting["processor"].starts_with("Oclgrind") || names_program(runner, "qemu")) return true;
  const std::set<std::string> others{"valgrind", "sde", "sde64", "spike", "armie"};
  return std::ranges::any_of(runner, [&](const std::string& word) {
    return others.contains(std::filesystem::path(word).filename());
  });
}

std::string lack_of(const Target& target, const Executor& executor) {
  if (target.is(Architecture::Cuda)) {
    return "no CUDA device was found; it needs a GPU and NVIDIA's driver (on Debian: apt install "
           "nvidia-driver)";
  }
  if (target.is(Architecture::OpenCl)) {
    return "no OpenCL device was found; install the GPU's driver, or one for the CPU (on Debian: "
           "apt install pocl-opencl-icd)";
  }
  return fmt::format("{} lacks the instructions of the target {}",
                     executor.runner.empty() ? "this processor" : "the runner's processor",
                     target.name);
}

bool has_extensions(const Target& target, Greeting& greeting) {
  return std::ranges::all_of(target.extensions, [&](Extension extension) {
    const ExtensionFacts& facts = facts_of(extension);
    const std::string& word = greeting[fmt::format("word{}", facts.word)];
    return (std::strtoull(word.c_str(), nullptr, 10) & facts.bits) == facts.bits;
  });
}

Executor survey_executor(const Target& target, std::unique_ptr<Installation>& installation) {
  const Command runner =
      target.runner.empty() && is_foreign(target) ? emulator_for(target) : target.runner;
  Executor executor{.runner = fmt::format("{}", fmt::join(runner, " "))};
  try {
    require_runner(runner);
    installation = std::make_unique<Installation>(target, runner);
    Greeting greeting = installation->greet(name_of(target.instructions));
    executor.command = installation->command();
    executor.environment = installation->environment();
    executor.is_emulated = is_emulator(target, runner, greeting);
    executor.processor = executor.is_emulated ? "emulated" : greeting["processor"];
    const int widest = std::atoi(greeting["vector_bytes"].c_str());
    if (widest < target.vector_bytes || !has_extensions(target, greeting))
      executor.obstacle = lack_of(target, executor);
  } catch (const Error& error) {
    executor.obstacle = error.what();
  }
  return executor;
}

}  // namespace

Executor executor_of(const Target& target) {
  if (target.runner.empty() && !target.is_gpu() && !is_foreign(target)) {
    return {.obstacle = runs_on_host(target) ? "" : lack_of(target, {})};
  }
  struct Surveyed {
    Executor executor;
    std::unique_ptr<Installation> installation;
  };
  static std::mutex mutex;
  static std::map<std::string, Surveyed> known;
  const std::scoped_lock lock(mutex);
  Surveyed& entry =
      known[fmt::format("{} {} {}\n{}", name_with_extensions(target), target.vector_bytes,
                        fmt::join(target.compiler, "\t"), fmt::join(target.runner, "\t"))];
  // What was missing may have been installed since.
  if (!entry.installation || !entry.executor.can_run()) {
    entry.executor = survey_executor(target, entry.installation);
  }
  return entry.executor;
}

void require_real_times(const Executor& executor, const std::string& purpose) {
  if (!executor.can_run()) fail("cannot {}: {}", purpose, executor.obstacle);
  if (!executor.is_emulated) return;
  fail(
      "cannot {}: {} is an emulator, whose times say nothing of real hardware; give a --runner "
      "that reaches some, such as 'ssh board'",
      purpose, in_quotes(executor.runner));
}

}  // namespace dojo
