#include "driver/build/build.h"

#include <algorithm>

#include "backend/run/compile.h"
#include "core/ir/print.h"
#include "driver/build/builder.h"
#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "frontend/notation/read.h"
#include "frontend/notation/schedule_file.h"
#include "support/text.h"

namespace dojo {

Build build(const Source& source, const BuildOptions& options) {
  Store store;
  Build built = build(source, options, lookup_in(store));
  std::ranges::copy(store.take_warnings(), std::back_inserter(built.artifacts.warnings));
  return built;
}

Build build(const Source& source, const BuildOptions& options, const ScheduleLookup& lookup) {
  try {
    return run_builder(source, options, lookup);
  } catch (const SourceError& error) {
    if (!source.is_notation() || error.location.line == 0) throw;
    throw located(error, source);
  }
}

Build build(const Source& source, const BuildOptions& options, const Source& schedule) {
  if (!source.is_notation() || chooses_model(source.text, options.kernel))
    fail("a schedule is for one kernel, and a model has many");
  if (options.targets.variants.size() > 1)
    fail("a schedule is for one target, not {}", options.targets.list);
  Build built =
      build(source, options, ScheduleLookup([&](const Task& task) {
              return FoundSchedule{
                  play_schedule_text(sized_kernel(task), schedule.text, schedule.file).schedule,
                  Origin::Given};
            }));
  built.given_schedule = schedule.path;
  return built;
}

std::string exports_of(const Build& built, std::size_t entry) {
  return built.entries.size() == 1 ? built.name
                                   : built.name + "_" + built.entries[entry].interface.name;
}

Build with_entry(Build built, std::size_t entry) {
  built.chosen = entry;
  built.program = built.entry().interface;
  built.exports = exports_of(built, entry);
  return built;
}

std::size_t entry_named(const Build& built, const std::string& name) {
  std::vector<std::string> names;
  for (const EntrySummary& entry : built.entries) {
    if (entry.interface.name == name) return names.size();
    names.push_back(entry.interface.name);
  }
  fail("{} has no entry {}; it has {}", built.name, in_quotes(name), listed(names));
}

Task task_of(const Source& source, const BuildOptions& options) {
  Program kernel = read_open_kernel(source, options);
  kernel.strict = specialise(kernel, options, source).strict;
  return task_for(std::move(kernel), options.sizes, options.typical, options.targets.picked());
}

bool is_runnable(const Build& built) {
  return !built.artifacts.binary.empty() && executor_of(built.target).can_run();
}

Loaded load_code(const Build& built) {
  if (built.artifacts.binary.empty()) {
    require_whole_toolchain(find_compiler(built.target), built.target);
    fail("cannot run {}: it was not compiled", built.name);
  }
  const Executor executor = executor_of(built.target);
  if (!executor.can_run()) fail("cannot run {}: {}", built.name, executor.obstacle);
  return load_at(executor, built.artifacts.binary);
}

Library load(const Build& built, const Loaded& code) {
  Library library(code, built.exports, built.program);
  if (built.model) library.hold(built.model->weights);
  return library;
}

}  // namespace dojo
