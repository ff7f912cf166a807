// The whole pipeline: read, optimise, lower, emit, compile, check, cache.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/emit/emit.h"
#include "backend/emit/weights_file.h"
#include "backend/run/library.h"
#include "core/ir/execution_plan.h"
#include "core/target/target.h"
#include "driver/build/schedule_lookup.h"
#include "driver/build/source.h"
#include "driver/build/summary.h"
#include "tune/store/store.h"

namespace dojo {

/// What a build makes, and the cache keeps.
struct Artifacts {
  CSource c;
  /// The content of libNAME.so; empty if there is no compiler for the target.
  std::string binary;
  /// The optimised program, in the notation.
  std::string optimised;
  /// The moves that lead to it, for the widest target.
  std::vector<std::string> moves;
  /// One line on what the check showed; empty unless the binary was run and compared.
  std::string check;
  /// Empty unless neither the binary nor anything that stands in for it could be compared.
  std::string unchecked_because;
  /// What the user should know.
  std::vector<std::string> warnings;
};

struct Phase {
  std::string name;
  double seconds = 0;
};

/// What the build of a model has beyond a kernel's.
struct ModelParts {
  /// The bytes of NAME.weights.
  Array weights;
  WeightsLayout layout;
  bool embeds = false;
  /// Without one, its exports are named as a kernel's are.
  bool has_handle = true;
};

struct Build {
  std::string name;
  Source source;
  /// Of a model: source_hash(), which tells whether its source is still the same.
  std::string source_hash;
  /// The source is a kernel, with or without constants, so the library has one schedule.
  bool has_schedule = false;
  std::vector<EntrySummary> entries;
  /// The one that is called. Its interface, which for a kernel has the body too, and what its
  /// exports start with.
  std::size_t chosen = 0;
  Program program;
  std::string exports;
  std::optional<ModelParts> model;
  /// The targets that the library has code for, the widest first.
  std::vector<Target> variants;
  /// The one of them that runs here, or else the narrowest, under the names of all.
  Target target;
  /// Where the schedule came from.
  Origin origin = Origin::Expert;
  /// Absolute; empty unless it was given as a file.
  std::filesystem::path given_schedule;
  Artifacts artifacts;
  bool cached = false;
  std::vector<Phase> phases;

  const EntrySummary& entry() const { return entries[chosen]; }
};

/// With the best schedule in the store, or else the expert's; it never searches. Writes nothing
/// but the cache. A schedule that fails its check gives way to a plainer one, with a warning.
/// Fails if none passes, or if the library cannot be checked and the options do not accept that.
Build build(const Source& source, const BuildOptions& options);
/// The same with schedules from elsewhere.
Build build(const Source& source, const BuildOptions& options, const ScheduleLookup& lookup);
/// The same with the moves of a schedule's text. What they leave of array statements is opened.
/// The library is cached under the moves, so it also serves when the store gives the same ones.
Build build(const Source& source, const BuildOptions& options, const Source& schedule);

/// What the store knows a kernel by.
Task task_of(const Source& source, const BuildOptions& options);

/// What the exports of one of its entries start with.
std::string exports_of(const Build& built, std::size_t entry);
/// The same library, to be called through that entry.
Build with_entry(Build built, std::size_t entry);
/// Fails, naming them all, if there is no such entry.
std::size_t entry_named(const Build& built, const std::string& name);

bool is_runnable(const Build& built);
/// At the target's executor. Fails, with the reason, unless it is runnable.
Loaded load_code(const Build& built);
Library load(const Build& built, const Loaded& code);
inline Library load(const Build& built) { return load(built, load_code(built)); }

}  // namespace dojo
