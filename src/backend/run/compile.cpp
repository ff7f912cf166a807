#include "backend/run/compile.h"

#include <elf.h>

#include "backend/emit/processor.h"
#include "backend/run/harness.h"
#include "backend/run/staged.h"
#include "run_c.h"
#include "support/cores.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/process.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kTimeLimit{5};
constexpr std::size_t kMostMessageBytes = 4000;

using Words = std::vector<std::string>;

/// One run of the compiler in `directory`, which takes its temporary files too.
ProcessResult run_compiler(const Compiler& compiler, const fs::path& directory,
                           const Words& arguments) {
  Words command = compiler.command;
  if (compiler.is_nvcc) {
    command.insert(command.end(), {"-std=c++17", "-O2", "-fmad=false", "-Xcompiler=-fPIC"});
  } else {
    command.insert(command.end(), {"-std=c11", "-O2", "-ffp-contract=off", "-fno-math-errno",
                                   "-fPIC", "-pipe", "-fno-semantic-interposition"});
  }
  command.emplace_back("-DDOJO_PACKED_CALL");
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_process(command, {.time_limit = kTimeLimit,
                               .environment = {"TMPDIR=" + directory.string(), "LC_ALL=C"},
                               .directory = directory});
}

/// Makes library.so of sources or objects.
ProcessResult link_library(const Compiler& compiler, const fs::path& directory, Words arguments,
                           const Words& flags) {
  // Calls between the library's own exports must not reach a namesake elsewhere in the process.
  arguments.insert(arguments.end(),
                   {"-shared", compiler.is_nvcc ? "-Xlinker=-Bsymbolic" : "-Wl,-Bsymbolic"});
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  arguments.insert(arguments.end(), {"-o", "library.so", "-lm"});
  return run_compiler(compiler, directory, arguments);
}

ProcessResult invoke(const Compiler& compiler, const fs::path& directory, const std::string& file,
                     const Words& flags) {
  return link_library(compiler, directory, {"./" + file}, flags);
}

/// It goes by the source alone, so that every machine makes the same library of it.
std::size_t count_parts(const CSource& source) {
  constexpr std::size_t kBytesPerPart = 50'000;
  constexpr std::size_t kMostParts = 8;
  return std::min({source.separable_kernels, source.source.size() / kBytesPerPart, kMostParts});
}

/// As backend/emit/c/parts.c says.
ProcessResult invoke_in_parts(const Compiler& compiler, const fs::path& directory,
                              const std::string& file, const Words& flags, std::size_t parts) {
  Words objects(parts + 1);
  std::vector<ProcessResult> results(objects.size());
  share_jobs(objects.size(), usable_cores(), [&](std::size_t part, std::size_t) {
    objects[part] = fmt::format("part{}.o", part);
    Words arguments{"./" + file,
                    "-c",
                    "-o",
                    objects[part],
                    fmt::format("-DDOJO_PARTS={}", parts),
                    "-Wno-unused-command-line-argument"};
    if (part < parts) arguments.push_back(fmt::format("-DDOJO_PART={}", part));
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    results[part] = run_compiler(compiler, directory, arguments);
  });
  const auto failure = std::ranges::find_if_not(results, &ProcessResult::succeeded);
  return failure != results.end() ? *failure : link_library(compiler, directory, objects, flags);
}

bool refuses_openmp(const Compiler& compiler) {
  const TemporaryDirectory directory;
  write_file(directory.path() / "probe.c",
             "#ifdef _OPENMP\n#include <omp.h>\nint f(void) { return omp_get_max_threads(); }\n"
             "#endif\nint g(void) { return 0; }\n");
  return !invoke(compiler, directory.path(), "probe.c", {"-fopenmp"}).succeeded() &&
         invoke(compiler, directory.path(), "probe.c", {}).succeeded();
}

/// Copies a source, and its header, to a directory that outlives this process.
fs::path kept_copy_of(const fs::path& source) {
  const TemporaryDirectory directory;
  for (const fs::path& file : {source, fs::path(source).replace_extension(".h")}) {
    if (fs::exists(file)) write_file(directory.path() / file.filename(), read_file(file));
  }
  const fs::path kept = directory.path().string() + ".failed";
  fs::rename(directory.path(), kept);
  return kept / source.filename();
}

[[noreturn]] void fail_to_compile(const Compiler& compiler, const fs::path& source,
                                  const ProcessResult& result) {
  const fs::path file = kept_copy_of(source);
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

std::string_view Binary::architecture() const {
  Elf64_Ehdr header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  switch (header.e_machine) {
    case EM_X86_64: return "x86_64";
    case EM_AARCH64: return "aarch64";
    case EM_RISCV: return "riscv64";
    default: return "another architecture";
  }
}

std::vector<std::string> flags_for(const Target& target) {
  std::vector<std::string> flags;
  for (const std::string& feature : names_of(target.instructions.features)) {
    flags.push_back("-m" + feature);
  }
  flags.insert(flags.end(), target.compiler_flags.begin(), target.compiler_flags.end());
  if (target.is(Architecture::OpenCl)) flags.emplace_back("-lOpenCL");
  if (target.is(Architecture::RiscV)) {
    flags.insert(flags.begin(), fmt::format("-march=rv64gcv_zvl{}b", 8 * target.vector_bytes));
  }
  return flags;
}

std::string source_extension(const Target& target) {
  return target.is(Architecture::Cuda) ? ".cu" : ".c";
}

void require_whole_toolchain(const Compiler& compiler, const Target& target) {
  const std::optional<std::string> advice = how_to_install_compiler(target);
  if (!advice) return;
  const TemporaryDirectory directory;
  const std::string file = "probe" + source_extension(target);
  const bool is_opencl = target.is(Architecture::OpenCl);
  write_file(directory.path() / file, fmt::format("#include <{}>\nint f(void) {{ return 0; }}\n",
                                                  is_opencl ? "CL/cl.h" : "stdlib.h"));
  if (invoke(compiler, directory.path(), file, flags_for(target)).succeeded()) return;
  throw MissingCompiler(fmt::format("{} lacks the headers, libraries or linker for the target {}{}",
                                    compiler.command.front(), target.name, *advice));
}

Binary compile_c(const Compiler& compiler, const CSource& source, const std::string& name,
                 const Target& target, const std::vector<std::string>& extra_flags) {
  const TemporaryDirectory directory;
  const std::string file = name + source_extension(target);
  write_file(directory.path() / (name + ".h"), source.header);
  write_file(directory.path() / file, source.source);
  const auto attempt = [&](bool with_openmp) {
    std::vector<std::string> flags = flags_for(target);
    if (with_openmp) flags.emplace_back("-fopenmp");
    flags.insert(flags.end(), extra_flags.begin(), extra_flags.end());
    const std::size_t parts = count_parts(source);
    return parts > 1 ? invoke_in_parts(compiler, directory.path(), file, flags, parts)
                     : invoke(compiler, directory.path(), file, flags);
  };

  const bool threaded = target.threads > 1;
  ProcessResult result = attempt(threaded);
  const bool lacks_openmp = threaded && !result.succeeded() && refuses_openmp(compiler);
  if (lacks_openmp) result = attempt(false);
  if (!result.succeeded()) {
    require_whole_toolchain(compiler, target);
    fail_to_compile(compiler, directory.path() / file, result);
  }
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
  const Binary binary = compile_c(find_compiler(target), source, name, target, extra_flags);
  return load_program(load_at(executor_of(target), binary.bytes), name, program);
}

void compile_harness(const Target& target, const fs::path& program) {
  const Compiler compiler = target.is_gpu() ? find_compiler() : find_compiler(target);
  const fs::path source = program.string() + ".c";
  write_file(source, emit::print_target_tests() + std::string(c_text::harness));
  std::vector<std::string> command = compiler.command;
  command.insert(command.end(), {"-O1", source, "-o", program, "-ldl"});
  const ProcessResult result = run_process(command, {.environment = {"LC_ALL=C"}});
  if (result.succeeded()) return;
  if (!target.is_gpu()) require_whole_toolchain(compiler, target);
  fail_to_compile(compiler, source, result);
}

Target build_time_target() {
  Target target = target_named("portable");
  target.threads = 1;
  return target;
}

}  // namespace dojo
