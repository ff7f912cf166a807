#include "driver/build/build.h"

#include <algorithm>
#include <utility>

#include "backend/lower/lower.h"
#include "backend/run/compile.h"
#include "backend/run/timing.h"
#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "driver/build/cache.h"
#include "driver/build/finish.h"
#include "driver/build/model_build.h"
#include "driver/build/pipeline.h"
#include "driver/build/verify.h"
#include "driver/build/version.h"
#include "frontend/notation/read.h"
#include "frontend/notation/schedule_file.h"
#include "support/text.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

/// One for each of a build's targets. No schedule stands for the expert's.
using Schedules = std::vector<std::optional<Schedule>>;

Record cache_key(const Build& built, const Options& options, const Schedules& schedules) {
  Record key = toolchain_identity(built);
  key.insert(key.end(), {source_fingerprint(), built.source.text, built.program.name, built.name,
                         assignments(options.sizes), assignments(options.typical),
                         fmt::format("{} {}", options.strict, options.seed)});
  for (const std::optional<Schedule>& schedule : schedules) {
    key.push_back(schedule ? to_schedule_text(*schedule) : "");
  }
  return key;
}

Record to_record(const Artifacts& artifacts) {
  Record record{artifacts.c.header,
                artifacts.c.source,
                artifacts.binary,
                artifacts.optimised,
                artifacts.check,
                artifacts.unchecked_because,
                std::to_string(artifacts.moves.size())};
  record.insert(record.end(), artifacts.moves.begin(), artifacts.moves.end());
  record.insert(record.end(), artifacts.warnings.begin(), artifacts.warnings.end());
  return record;
}

/// The key holds the fingerprint, so a record found under it came from this same to_record().
Artifacts from_record(const Record& record) {
  const auto moves = record.begin() + 7;
  const auto warnings = moves + std::stol(record[6]);
  return {.c = {record[0], record[1]},
          .binary = record[2],
          .optimised = record[3],
          .moves = {moves, warnings},
          .check = record[4],
          .unchecked_because = record[5],
          .warnings = {warnings, record.end()}};
}

std::vector<Optimised> optimise(Build& built, const Options& options, const Schedules& schedules) {
  const bool replays = std::ranges::all_of(schedules, &std::optional<Schedule>::has_value);
  return timed(built, replays ? "replay" : "expert", [&] {
    std::vector<Optimised> variants;
    for (const Target& target : built.variants) {
      const std::optional<Schedule>& schedule = schedules[variants.size()];
      variants.push_back(schedule ? play_and_open(built.program, *schedule)
                                  : play_expert(built.program, target, options.typical));
    }
    return variants;
  });
}

void generate(Build& built, const std::vector<Optimised>& variants) {
  const std::vector<code::Function> functions = timed(built, "lower", [&] {
    std::vector<code::Function> lowered;
    for (const Target& target : built.variants) {
      lowered.push_back(lower(variants[lowered.size()].program, target));
    }
    return lowered;
  });
  Artifacts& artifacts = built.artifacts;
  artifacts.c = timed(built, "emit", [&] { return emit_c(functions, built.variants, built.name); });
  for (std::size_t number = 0; number < variants.size(); ++number) {
    if (number > 0) artifacts.optimised += '\n';
    artifacts.optimised += text_of_variant(variants[number].program, built, number);
  }
  artifacts.moves = lines_of(variants.front().schedule);
  if (const auto warning = warning_of_one_thread(variants.front().program, built.target)) {
    artifacts.warnings.push_back(*warning);
  }
}

/// Returns whether the outcome will last.
bool make_artifacts(Build& built, const Options& options, const std::vector<Optimised>& variants) {
  built.artifacts = {};
  generate(built, variants);
  const std::size_t picked = picked_variant(built.variants);
  const Program source =
      options.sizes.empty() ? built.program : task_of(built.source, options).kernel;
  return compile_and_check(built, [&](const CheckSite& site, std::size_t variant) {
    // Going through the library's own exports checks its choice too.
    const std::string name = variant == picked ? built.name : name_of_variant(built, variant);
    return verify({source, options.sizes, options.typical, variants[variant]}, site, options.seed,
                  [&](const Loaded& code) { return Library(code, name, built.program); });
  });
}

/// Throws the first failure again if no fallback passes.
bool fall_back(Build& built, const Options& options, const CheckFailure& failure) {
  for (const Fallback fallback : {Fallback::SimpleNests, Fallback::PlainLoops}) {
    try {
      std::vector<Optimised> variants;
      for (const Target& target : built.variants) {
        variants.push_back(play_fallback(fallback, built.program, target, options.typical));
      }
      const bool lasts = make_artifacts(built, options, variants);
      built.artifacts.warnings.push_back(warning_of_fallback(built.name, fallback, failure.what()));
      return lasts;
    } catch (const Error&) {
      continue;
    }
  }
  throw failure;
}

void build_or_recall(Build& built, const Options& options, const Schedules& schedules) {
  const Cache cache("libraries");
  const Record key = cache_key(built, options, schedules);
  if (const auto record = timed(built, "cache", [&] { return cache.load(key); })) {
    built.artifacts = from_record(*record);
    built.cached = true;
    return;
  }
  bool lasts = false;
  try {
    lasts = make_artifacts(built, options, optimise(built, options, schedules));
  } catch (const CheckFailure& failure) {
    if (std::ranges::any_of(schedules, &std::optional<Schedule>::has_value)) throw;
    lasts = fall_back(built, options, failure);
  }
  if (auto warning = lasts ? cache.store(key, to_record(built.artifacts)) : std::nullopt) {
    built.artifacts.warnings.push_back(std::move(*warning));
  }
}

Build begin_build(const Source& source, const Options& options) {
  Build built{.source = source};
  set_targets(built, options);
  built.program = timed(built, "read", [&] { return read_kernel(source, options); });
  for (const Parameter& parameter : built.program.parameters) {
    if (parameter.is_constant) fail_for_lack_of_constant(parameter.buffer.name);
  }
  if (options.embed_weights)
    fail("{} has no weights to embed; give some with --const", built.program.name);
  built.name = options.name.empty() ? built.program.name : options.name;
  return built;
}

Build finish_build(Build built, const Options& options, const Schedules& schedules) {
  try {
    build_or_recall(built, options, schedules);
  } catch (const SourceError& error) {
    throw located(error, built.source);
  }
  require_checked(built, options);
  return built;
}

Build build_kernel(const Source& source, const Options& options, const Recall& recall) {
  const Build begun = begin_build(source, options);
  Build tuned = begun;
  const Schedules schedules = timed(tuned, "store", [&] {
    Schedules found;
    for (const Options& variant : variants_of(options)) {
      const std::optional<Recalled> known = recall(task_of(source, variant));
      found.push_back(known ? std::optional(known->schedule) : std::nullopt);
      if (known) tuned.origin = known->origin;
    }
    return found;
  });
  if (tuned.origin == Origin::Expert) return finish_build(tuned, options, schedules);
  try {
    return finish_build(tuned, options, schedules);
  } catch (const std::exception& error) {
    Build built = finish_build(begun, options, Schedules(schedules.size()));
    built.artifacts.warnings.push_back(fmt::format(
        "{} is built with the expert's schedule, because the tuned one failed (tune it again): {}",
        begun.name, error.what()));
    return built;
  }
}

}  // namespace

Build build(const Source& source, const Options& options) {
  Store store;
  Build built = build(source, options, recall_from(store));
  std::ranges::copy(store.take_warnings(), std::back_inserter(built.artifacts.warnings));
  return built;
}

Build build(const Source& source, const Options& options, const Recall& recall) {
  if (!is_model(source, options)) return build_kernel(source, options, recall);
  std::vector<PlannedModel> plans;
  for (const Options& variant : variants_of(options)) {
    plans.push_back(plan_model(source, variant));
  }
  return build_model(source, options, plans, recall);
}

Build build(const Source& source, const Options& options, const Source& schedule) {
  if (source.is_onnx) fail("a schedule is for one kernel, and a model has many");
  if (variants_of(options).size() > 1) fail("a schedule is for one target, not {}", options.target);
  const auto moves_for = [&](const Program& kernel) {
    return play_schedule_text(kernel, schedule.text, schedule.file).schedule;
  };
  Build built;
  if (is_model(source, options)) {
    built = build(source, options, Recall([&](const Task& task) {
                    return Recalled{moves_for(task.kernel), Origin::Given};
                  }));
  } else {
    built = begin_build(source, options);
    built = finish_build(built, options, {moves_for(built.program)});
  }
  built.origin = Origin::Given;
  built.given_schedule = schedule.path;
  return built;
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

}  // namespace dojo
