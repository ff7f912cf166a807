#include "run/compile.h"

#include <sys/stat.h>

#include <algorithm>
#include <sstream>

#include "run/staged.h"
#include "support/files.h"
#include "support/process.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHowToInstall = "install one (on Debian: apt install gcc libc6-dev)";
constexpr std::chrono::minutes kTimeLimit{5};
constexpr std::size_t kMostMessageBytes = 4000;

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    words.push_back(word);
  }
  return words;
}

std::vector<std::string> compiler_command() {
  const std::string chosen = environment_variable("CC").value_or("");
  if (const auto path_with_spaces = find_program(chosen)) return {*path_with_spaces};
  if (std::vector<std::string> words = words_of(chosen); !words.empty()) {
    const auto path = find_program(words.front());
    if (!path) {
      fail("cannot find the C compiler '{}' that $CC names; unset CC, or {}", words.front(),
           kHowToInstall);
    }
    words.front() = *path;
    return words;
  }
  for (const char* name : {"cc", "gcc", "clang"}) {
    if (const auto path = find_program(name)) return {*path};
  }
  fail("cannot find a C compiler (cc, gcc or clang) in $PATH; set CC, or {}", kHowToInstall);
}

/// Every word counts, since in `ccache gcc` the compiler is the second.
std::string identity_of(const std::vector<std::string>& command) {
  std::string identity;
  for (const std::string& word : command) {
    identity += word + '\n';
    struct stat status{};
    const auto path = find_program(word);
    if (path && ::stat(path->c_str(), &status) == 0) {
      identity +=
          fmt::format("{} {}.{}\n", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
  }
  return identity;
}

/// One run of the compiler in `directory`, which takes its temporary files too.
ProcessResult invoke(const Compiler& compiler, const fs::path& directory, const std::string& file,
                     const std::vector<std::string>& flags) {
  std::vector<std::string> command = compiler.command;
  command.insert(command.end(), {"-std=c11", "-O2", "-ffp-contract=off", "-fno-math-errno", "-fPIC",
                                 "-shared", "-pipe", "-DDOJO_PACKED_CALL"});
  // Calls between the library's own exports must not reach a namesake elsewhere in the process.
  command.insert(command.end(), {"-fno-semantic-interposition", "-Wl,-Bsymbolic"});
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {"./" + file, "-o", "library.so", "-lm"});
  return run_process(command, {.time_limit = kTimeLimit,
                               .environment = {"TMPDIR=" + directory.string(), "LC_ALL=C"},
                               .directory = directory});
}

bool refuses_openmp(const Compiler& compiler) {
  const TemporaryDirectory directory;
  write_file(directory.path() / "probe.c",
             "#ifdef _OPENMP\n#include <omp.h>\nint f(void) { return omp_get_max_threads(); }\n"
             "#endif\nint g(void) { return 0; }\n");
  return !invoke(compiler, directory.path(), "probe.c", {"-fopenmp"}).succeeded() &&
         invoke(compiler, directory.path(), "probe.c", {}).succeeded();
}

[[noreturn]] void fail_to_compile(const Compiler& compiler, const fs::path& file,
                                  const ProcessResult& result) {
  const std::string& program = compiler.command.front();
  if (result.timed_out) {
    fail("the C compiler {} did not finish {} in {} minutes", program, file.string(),
         kTimeLimit.count());
  }
  std::string message = (result.errors + result.output).substr(0, kMostMessageBytes);
  message.erase(message.find_last_not_of('\n') + 1);
  fail("the C compiler {} failed on {} with status {}{}{}", program, file.string(), result.status,
       message.empty() ? "" : ":\n", message);
}

}  // namespace

Compiler find_compiler() {
  const std::vector<std::string> command = compiler_command();
  return {command, identity_of(command)};
}

std::optional<std::string> ask_name_and_version(const Compiler& compiler) {
  // `--version` would start with the name that it was run by, which may be `cc`.
  const TemporaryDirectory directory;
  write_file(directory.path() / "probe.c",
             "#ifdef __clang__\nclang __clang_major__ __clang_minor__ __clang_patchlevel__\n"
             "#else\ngcc __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__\n#endif\n");
  std::vector<std::string> command = compiler.command;
  command.insert(command.end(), {"-E", "-P", "probe.c"});
  const ProcessResult result = run_process(command, {.directory = directory.path()});
  std::vector<std::string> said = words_of(result.output);
  if (!result.succeeded() || said.size() < 4) return std::nullopt;
  said.erase(said.begin(), said.end() - 4);
  std::string name = fmt::format("{} {}.{}.{}", said[0], said[1], said[2], said[3]);
  // The words before the first option are programs, as in `ccache gcc`.
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  for (auto word = std::ranges::find_if(compiler.command, is_option);
       word != compiler.command.end(); ++word) {
    name += ' ' + *word;
  }
  return name;
}

Binary compile_c(const Compiler& compiler, const CSource& source, const std::string& name,
                 const Target& target, const std::vector<std::string>& extra_flags) {
  const TemporaryDirectory directory;
  const std::string file = name + ".c";
  write_file(directory.path() / (name + ".h"), source.header);
  write_file(directory.path() / file, source.source);
  const auto attempt = [&](bool with_openmp) {
    std::vector<std::string> flags = target.compiler_flags;
    if (with_openmp) flags.emplace_back("-fopenmp");
    flags.insert(flags.end(), extra_flags.begin(), extra_flags.end());
    return invoke(compiler, directory.path(), file, flags);
  };

  const bool threaded = target.threads > 1;
  ProcessResult result = attempt(threaded);
  const bool lacks_openmp = threaded && !result.succeeded() && refuses_openmp(compiler);
  if (lacks_openmp) result = attempt(false);
  if (!result.succeeded()) fail_to_compile(compiler, directory.path() / file, result);
  if (!fs::exists(directory.path() / "library.so")) {
    fail("the C compiler {} ran but made no library", compiler.command.front());
  }
  return {read_file(directory.path() / "library.so"), lacks_openmp};
}

Library compile_program(const Program& program, const Target& target,
                        const std::vector<std::string>& extra_flags) {
  // The program's own name may be one that C cannot take.
  const std::string name = "kernel";
  const CSource source = emit_program(program, target, name);
  const Binary binary = compile_c(find_compiler(), source, name, target, extra_flags);
  return load_program(SharedObject::from_binary(binary.bytes), name, program);
}

Target build_time_target() {
  Target target = target_named("portable");
  target.threads = 1;
  return target;
}

}  // namespace dojo
