#include "backend/run/compiler.h"

#include <sys/stat.h>

#include <algorithm>

#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kHowToInstall = "install one (on Debian: apt install gcc libc6-dev)";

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

/// In order of preference. None if this machine's C compiler is the one.
std::vector<Words> usual_compilers(const Target& target) {
  if (!target.compiler.empty()) return {target.compiler};
  if (target.is(Architecture::Cuda)) {
    if (const auto chosen = environment_variable("CUDACXX")) return {{*chosen}};
    return {{"nvcc"}, {"/usr/local/cuda/bin/nvcc"}};
  }
  const std::string triple = fmt::format("{}-linux-gnu", name_of(target.instructions.architecture));
  if (!target.is(Architecture::RiscV)) {
    return is_foreign(target) ? std::vector<Words>{{triple + "-gcc"}} : std::vector<Words>{};
  }
  // Debian's GCC makes scalar code of RISC-V's vectors.
  if (!is_foreign(target) && environment_variable("CC")) return {};
  std::vector<Words> clangs{{"clang-19"}, {"clang-20"}, {"clang-21"}};
  for (Words& clang : clangs) {
    if (is_foreign(target)) clang.insert(clang.end(), {"--target=" + triple, "-fuse-ld=lld"});
  }
  return clangs;
}

std::string_view packages_for(Architecture architecture) {
  switch (architecture) {
    case Architecture::Arm: return "gcc-aarch64-linux-gnu libc6-dev-arm64-cross";
    case Architecture::RiscV:
      return "clang-19 lld-19 gcc-riscv64-linux-gnu libc6-dev-riscv64-cross";
    case Architecture::Cuda: return "nvidia-cuda-toolkit";
    case Architecture::OpenCl: return "ocl-icd-opencl-dev";
    default: return "gcc-x86-64-linux-gnu libc6-dev-amd64-cross";
  }
}

std::optional<std::string> ask_nvcc_version(const Compiler& compiler) {
  const Words said = words_of(run_process({compiler.command.front(), "--version"}).output);
  const auto release = std::ranges::find(said, "release");
  return said.end() - release > 2 ? std::optional("nvcc " + release[2]) : std::nullopt;
}

}  // namespace

Compiler find_compiler() {
  const std::vector<std::string> command = compiler_command();
  return {command, identity_of(command)};
}

Compiler find_compiler(const Target& target) {
  const bool is_nvcc = target.is(Architecture::Cuda);
  const std::vector<Words> candidates = usual_compilers(target);
  for (Words command : candidates) {
    const auto path = find_program(command.front());
    if (!path) continue;
    command.front() = *path;
    return {command, identity_of(command), is_nvcc};
  }
  if (target.compiler.empty() && !is_nvcc && !is_foreign(target)) return find_compiler();
  throw MissingCompiler(fmt::format("cannot find the compiler {}{}",
                                    in_quotes(candidates.front().front()),
                                    how_to_install_compiler(target).value_or("")));
}

std::optional<std::string> how_to_install_compiler(const Target& target) {
  if (!target.compiler.empty() || (!target.is_gpu() && !is_foreign(target))) return std::nullopt;
  return fmt::format(" (on Debian: apt install {})",
                     packages_for(target.instructions.architecture));
}

std::optional<std::string> ask_name_and_version(const Compiler& compiler) {
  if (compiler.is_nvcc) return ask_nvcc_version(compiler);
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

}  // namespace dojo
