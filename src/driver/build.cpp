#include "driver/build.h"

#include <algorithm>
#include <utility>

#include "driver/cache.h"
#include "driver/finish.h"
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
Record cache_key(const Build& built, const Options& options,
                 const std::optional<Schedule>& schedule) {
  Record key = toolchain_identity(built.target);
  key.insert(key.end(), {source_fingerprint(), built.source.text, built.program.name, built.name,
                         assignments(options.sizes), assignments(options.typical),
                         fmt::format("{} {}", options.strict, options.seed),
                         schedule ? to_schedule_text(*schedule) : ""});
  return key;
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
  if (const auto warning = warning_of_one_thread(optimised.program, built.target)) {
    built.artifacts.warnings.push_back(*warning);
  }
}

void build_or_recall(Build& built, const Options& options,
                     const std::optional<Schedule>& schedule) {
  const Cache cache("libraries");
  const Record key = cache_key(built, options, schedule);
  if (const auto record = timed(built, "cache", [&] { return cache.load(key); })) {
    built.artifacts = from_record(*record);
    built.cached = true;
    return;
  }
  const Optimised optimised = optimise(built, options, schedule);
  generate(built, optimised);
  const CheckOptions checking =
      check_options_for(optimised.schedule, options.typical, options.seed);
  const bool lasts = compile_and_check(built, [&](const Loaded& code) {
    return check_library(built.program, {code, built.name, built.program}, checking);
  });
  if (auto warning = lasts ? cache.store(key, to_record(built.artifacts)) : std::nullopt) {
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
  return task_for(std::move(kernel), options.sizes, options.typical, options);
}

bool is_runnable(const Build& built) {
  return !built.artifacts.binary.empty() && venue_of(built.target).can_run();
}

Loaded load_code(const Build& built) {
  if (built.artifacts.binary.empty()) {
    require_whole_toolchain(find_compiler(built.target), built.target);
    fail("cannot run {}: it was not compiled", built.name);
  }
  const Venue venue = venue_of(built.target);
  if (!venue.can_run()) fail("cannot run {}: {}", built.name, venue.obstacle);
  return load_at(venue, built.artifacts.binary);
}

Library load(const Build& built, const Loaded& code) {
  Library library(code, built.name, built.program);
  if (built.model) library.hold(built.model->weights);
  return library;
}

std::vector<fs::path> write_library(const Build& built, const fs::path& directory) {
  make_directories(directory);
  const fs::path binary = directory / ("lib" + built.name + ".so");
  const Schedule schedule = schedule_from(built.artifacts.moves);
  std::vector<fs::path> paths;
  StagedFiles files;
  files.add(paths.emplace_back(directory / (built.name + ".h")), {built.artifacts.c.header});
  files.add(paths.emplace_back(directory / (built.name + source_extension(built.target))),
            {built.artifacts.c.source});
  if (!built.artifacts.binary.empty()) {
    files.add(paths.emplace_back(binary), {built.artifacts.binary}, /*executable=*/true);
  }
  files.add(paths.emplace_back(place_for(".dojo", built, directory)),
            {kWrittenByDojo, built.artifacts.optimised});
  if (!built.source.is_onnx) {
    files.add(schedule_path(built, directory), {kWrittenByDojo, to_schedule_text(schedule)});
  }
  if (built.model && !built.model->embeds) {
    const Array& weights = built.model->weights;
    files.add(paths.emplace_back(directory / (built.name + ".weights")),
              {{reinterpret_cast<const char*>(weights.data()), weights.bytes()}});
  }
  files.commit();
  // An earlier build's would pass for this one's.
  std::error_code absent;
  if (built.artifacts.binary.empty()) fs::remove(binary, absent);
  return paths;
}

fs::path schedule_path(const Build& built, const fs::path& directory) {
  return place_for(".schedule", built, directory);
}

}  // namespace dojo
