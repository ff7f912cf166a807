#include "driver/build.h"

#include <utility>

#include "driver/cache.h"
#include "driver/version.h"
#include "expert/expert.h"
#include "ir/print.h"
#include "lower/lower.h"
#include "run/check.h"
#include "run/compile.h"
#include "run/timing.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

constexpr int kMostThreads = 1024;
/// Tells an optimised program, which may be replaced, from a user's source, which may not.
constexpr std::string_view kWrittenByDojo =
    "# Written by Dojo. The next build replaces this file, unless this line is removed.\n";

template <class Step>
auto timed(Build& built, const char* phase, const Step& step) {
  const Stopwatch stopwatch;
  auto result = step();
  built.phases.push_back({phase, stopwatch.seconds()});
  return result;
}

Target target_for(const Options& options) {
  if (options.threads < 0 || options.threads > kMostThreads) {
    fail("the number of threads must be from 1 to {}, and is {}", kMostThreads, options.threads);
  }
  Target target = target_named(options.target);
  if (options.threads > 0) target.threads = options.threads;
  return target;
}

Record cache_key(const Build& built, const Options& options, const Compiler& compiler) {
  return {source_fingerprint(),
          built.source.text,
          built.program.name,
          built.name,
          assignments(options.sizes),
          assignments(options.typical),
          fmt::format("{} {} {}", options.strict, options.seed, runs_on_host(built.target)),
          target_identity(built.target),
          compiler.identity};
}

Record to_record(const Artifacts& artifacts) {
  Record record{artifacts.c.header,  artifacts.c.source, artifacts.binary,
                artifacts.optimised, artifacts.check,    std::to_string(artifacts.moves.size())};
  record.insert(record.end(), artifacts.moves.begin(), artifacts.moves.end());
  record.insert(record.end(), artifacts.warnings.begin(), artifacts.warnings.end());
  return record;
}

/// The key holds the fingerprint, so a record found under it came from this same to_record().
Artifacts from_record(const Record& record) {
  const auto moves = record.begin() + 6;
  const auto warnings = moves + std::stol(record[5]);
  return {.c = {record[0], record[1]},
          .binary = record[2],
          .optimised = record[3],
          .moves = {moves, warnings},
          .check = record[4],
          .warnings = {warnings, record.end()}};
}

void generate(Build& built, const Options& options) {
  const Optimised optimised = timed(
      built, "expert", [&] { return play_expert(built.program, built.target, options.typical); });
  const code::Function function =
      timed(built, "lower", [&] { return lower(optimised.program, built.target); });
  built.artifacts.c =
      timed(built, "emit", [&] { return emit_c(function, built.target, built.name); });
  built.artifacts.optimised = to_text(optimised.program);
  for (const Move& move : optimised.schedule) {
    built.artifacts.moves.push_back(to_text(move));
  }
}

void check(Build& built, const Options& options) {
  std::vector<std::string>& warnings = built.artifacts.warnings;
  if (!runs_on_host(built.target)) {
    warnings.push_back(fmt::format("{} is unchecked: this processor cannot run the target {}",
                                   built.name, built.target.name));
    return;
  }
  const CheckReport report = timed(built, "check", [&] {
    return check_library(built.program, load(built), {options.typical, options.seed});
  });
  built.artifacts.check = report.summary();
  warnings.insert(warnings.end(), report.caveats.begin(), report.caveats.end());
}

void build_or_recall(Build& built, const Options& options) {
  const Compiler compiler = find_compiler();
  const Cache cache("libraries");
  const Record key = cache_key(built, options, compiler);
  if (const auto record = timed(built, "cache", [&] { return cache.load(key); })) {
    built.artifacts = from_record(*record);
    built.cached = true;
    return;
  }
  generate(built, options);
  const Binary binary = timed(built, "compile", [&] {
    return compile_c(compiler, built.artifacts.c, built.name, built.target);
  });
  built.artifacts.binary = binary.bytes;
  check(built, options);
  if (binary.lacks_openmp) {
    // Not cached, so that installing OpenMP takes effect.
    built.artifacts.warnings.push_back(
        fmt::format("{} runs on one thread: the C compiler {} has no OpenMP (for Clang on Debian: "
                    "apt install libomp-dev)",
                    built.name, compiler.command.front()));
  } else if (auto warning = cache.store(key, to_record(built.artifacts))) {
    built.artifacts.warnings.push_back(std::move(*warning));
  }
}

bool may_replace(const fs::path& path, const Source& source) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return true;
  if (fs::equivalent(path, source.path, absent)) return false;
  std::string start(kWrittenByDojo.size(), '\0');
  InputFile(path).read(start.data(), start.size());
  return start == kWrittenByDojo;
}

fs::path place_for_program(const Build& built, const fs::path& directory) {
  fs::path path = directory / (built.name + ".dojo");
  while (!may_replace(path, built.source)) {
    path.replace_extension(".optimised.dojo");
  }
  return path;
}

}  // namespace

Build build(const Source& source, const Options& options) {
  Build built{.source = source, .target = target_for(options)};
  built.program = timed(built, "read", [&] { return read_kernel(source, options); });
  built.name = options.name.empty() ? built.program.name : options.name;
  try {
    build_or_recall(built, options);
  } catch (const SourceError& error) {
    throw located(error, source);
  }
  return built;
}

void require_runnable(const Build& built) {
  if (runs_on_host(built.target)) return;
  fail("cannot run {}: this processor lacks the instructions of the target {}", built.name,
       built.target.name);
}

Library load(const Build& built) {
  require_runnable(built);
  return {SharedObject::from_binary(built.artifacts.binary), built.name, built.program};
}

std::vector<fs::path> write_library(const Build& built, const fs::path& directory) {
  make_directories(directory);
  const std::vector<fs::path> paths{
      directory / (built.name + ".h"), directory / (built.name + ".c"),
      directory / ("lib" + built.name + ".so"), place_for_program(built, directory)};
  StagedFiles files;
  files.add(paths[0], {built.artifacts.c.header});
  files.add(paths[1], {built.artifacts.c.source});
  files.add(paths[2], {built.artifacts.binary}, /*executable=*/true);
  files.add(paths[3], {kWrittenByDojo, built.artifacts.optimised});
  files.commit();
  return paths;
}

}  // namespace dojo
