#include "driver/build.h"

#include <algorithm>
#include <utility>

#include "driver/cache.h"
#include "driver/model_build.h"
#include "driver/pipeline.h"
#include "driver/version.h"
#include "expert/expert.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "lower/lower.h"
#include "moves/schedule_file.h"
#include "notation/read.h"
#include "run/check.h"
#include "run/compile.h"
#include "run/timing.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

/// No schedule stands for the expert's.
Record cache_key(const Build& built, const Options& options, const Compiler& compiler,
                 const std::optional<Schedule>& schedule) {
  return {source_fingerprint(),
          built.source.text,
          built.program.name,
          built.name,
          assignments(options.sizes),
          assignments(options.typical),
          fmt::format("{} {} {}", options.strict, options.seed, runs_on_host(built.target)),
          target_identity(built.target),
          compiler.identity,
          schedule ? to_schedule_text(*schedule) : ""};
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

Optimised optimise(Build& built, const Options& options, const std::optional<Schedule>& schedule) {
  if (schedule) {
    return timed(built, "replay", [&] { return play_and_open(built.program, *schedule); });
  }
  return timed(built, "expert",
               [&] { return play_expert(built.program, built.target, options.typical); });
}

void generate(Build& built, const Optimised& optimised) {
  const code::Function function =
      timed(built, "lower", [&] { return lower(optimised.program, built.target); });
  built.artifacts.c =
      timed(built, "emit", [&] { return emit_c(function, built.target, built.name); });
  built.artifacts.optimised = to_text(optimised.program);
  built.artifacts.moves = lines_of(optimised.schedule);
}

void check(Build& built, const Options& options, const Schedule& schedule) {
  std::vector<std::string>& warnings = built.artifacts.warnings;
  if (!runs_on_host(built.target)) {
    warnings.push_back(lack_of_check(built));
    return;
  }
  const CheckOptions checking = check_options_for(schedule, options.typical, options.seed);
  const CheckReport report =
      timed(built, "check", [&] { return check_library(built.program, load(built), checking); });
  built.artifacts.check = report.summary();
  warnings.insert(warnings.end(), report.caveats.begin(), report.caveats.end());
}

void build_or_recall(Build& built, const Options& options,
                     const std::optional<Schedule>& schedule) {
  const Compiler compiler = find_compiler();
  const Cache cache("libraries");
  const Record key = cache_key(built, options, compiler, schedule);
  if (const auto record = timed(built, "cache", [&] { return cache.load(key); })) {
    built.artifacts = from_record(*record);
    built.cached = true;
    return;
  }
  const Optimised optimised = optimise(built, options, schedule);
  generate(built, optimised);
  const Binary binary = timed(built, "compile", [&] {
    return compile_c(compiler, built.artifacts.c, built.name, built.target);
  });
  built.artifacts.binary = binary.bytes;
  check(built, options, optimised.schedule);
  if (binary.lacks_openmp) {
    // Not cached, so that installing OpenMP takes effect.
    built.artifacts.warnings.push_back(lack_of_openmp(built, compiler));
  } else if (auto warning = cache.store(key, to_record(built.artifacts))) {
    built.artifacts.warnings.push_back(std::move(*warning));
  }
}

Build begin_build(const Source& source, const Options& options) {
  Build built{.source = source, .target = target_for(options)};
  built.program = timed(built, "read", [&] { return read_kernel(source, options); });
  for (const Parameter& parameter : built.program.parameters) {
    if (parameter.is_constant) fail_for_lack_of_constant(parameter.buffer.name);
  }
  if (options.embed_weights)
    fail("{} has no weights to embed; give some with --const", built.program.name);
  built.name = options.name.empty() ? built.program.name : options.name;
  return built;
}

Build finish_build(Build built, const Options& options, const std::optional<Schedule>& schedule) {
  try {
    build_or_recall(built, options, schedule);
  } catch (const SourceError& error) {
    throw located(error, built.source);
  }
  return built;
}

/// Nothing if the store has no schedule that passes the check.
std::optional<Build> finish_from_store(Build& begun, const Options& options,
                                       std::vector<std::string>& warnings) {
  Store store;
  if (!store.exists()) return std::nullopt;
  const std::optional<Measurement> best =
      timed(begun, "store", [&] { return store.best(task_of(begun.source, options)); });
  warnings = store.take_warnings();
  if (!best) return std::nullopt;
  try {
    Build built = finish_build(begun, options, best->schedule);
    built.origin = Origin::Store;
    return built;
  } catch (const std::exception& error) {
    warnings.push_back(fmt::format(
        "{} is built with the expert's schedule, because the tuned one failed (tune it again): {}",
        begun.name, error.what()));
    return std::nullopt;
  }
}

bool may_replace(const fs::path& path, const Build& built) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return true;
  if (fs::equivalent(path, built.source.path, absent)) return false;
  if (fs::equivalent(path, built.given_schedule, absent)) return false;
  return !holds_other_than(path, kWrittenByDojo);
}

fs::path place_for(const std::string& extension, const Build& built, const fs::path& directory) {
  fs::path path = directory / (built.name + extension);
  while (!may_replace(path, built)) {
    path.replace_extension(".optimised" + extension);
  }
  return path;
}

}  // namespace

Build build(const Source& source, const Options& options) {
  if (is_model(source, options)) return build_model(source, options, plan_model(source, options));
  Build begun = begin_build(source, options);
  std::vector<std::string> warnings;
  std::optional<Build> tuned = finish_from_store(begun, options, warnings);
  Build built = tuned ? std::move(*tuned) : finish_build(std::move(begun), options, std::nullopt);
  built.artifacts.warnings.insert(built.artifacts.warnings.end(), warnings.begin(), warnings.end());
  return built;
}

Build build(const Source& source, const Options& options, const Source& schedule) {
  if (is_model(source, options))
    return build_model(source, options, plan_model(source, options), &schedule);
  Build begun = begin_build(source, options);
  begun.origin = Origin::Given;
  begun.given_schedule = schedule.path;
  const Schedule moves = play_schedule_text(begun.program, schedule.text, schedule.file).schedule;
  return finish_build(std::move(begun), options, moves);
}

Task task_of(const Source& source, const Options& options) {
  Program kernel = choose_kernel(read_module(source.text, source.file), options.kernel);
  kernel.strict = specialise(kernel, options, source).strict;
  return {std::move(kernel), options.sizes, options.typical, target_for(options),
          compiler_name(find_compiler())};
}

void require_runnable(const Build& built) {
  if (runs_on_host(built.target)) return;
  fail("cannot run {}: this processor lacks the instructions of the target {}", built.name,
       built.target.name);
}

Library load(const Build& built) {
  require_runnable(built);
  Library library(SharedObject::from_binary(built.artifacts.binary), built.name, built.program);
  if (built.model) library.hold(built.model->weights);
  return library;
}

std::vector<fs::path> write_library(const Build& built, const fs::path& directory) {
  make_directories(directory);
  std::vector<fs::path> paths{directory / (built.name + ".h"), directory / (built.name + ".c"),
                              directory / ("lib" + built.name + ".so"),
                              place_for(".dojo", built, directory)};
  const Schedule schedule = schedule_from(built.artifacts.moves);
  StagedFiles files;
  files.add(paths[0], {built.artifacts.c.header});
  files.add(paths[1], {built.artifacts.c.source});
  files.add(paths[2], {built.artifacts.binary}, /*executable=*/true);
  files.add(paths[3], {kWrittenByDojo, built.artifacts.optimised});
  if (!built.source.is_onnx) {
    files.add(schedule_path(built, directory), {kWrittenByDojo, to_schedule_text(schedule)});
  }
  if (built.model && !built.model->embeds) {
    const Array& weights = built.model->weights;
    files.add(paths.emplace_back(directory / (built.name + ".weights")),
              {{reinterpret_cast<const char*>(weights.data()), weights.bytes()}});
  }
  files.commit();
  return paths;
}

fs::path schedule_path(const Build& built, const fs::path& directory) {
  return place_for(".schedule", built, directory);
}

}  // namespace dojo
