// From what the user named to the steps that are to be built. A kernel is a model of one step.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "driver/build/options.h"
#include "driver/build/source.h"
#include "driver/build/summary.h"
#include "tune/store/store.h"

namespace dojo {

/// Whether the library will run steps: the source is a model, or a kernel with constants.
bool is_model(const Source& source, const SourceOptions& options);

struct SourcePlan {
  PlanSummary summary;
  /// By target and entry, as in the summary.
  std::vector<std::vector<ExecutionPlan>> variants;
  /// What each entry is checked against. A kernel has none, nor a graph that its caller compares.
  std::vector<ExecutionPlan> unoptimised;
  /// By entry, for those that --precision has rounded: the same as they were written.
  std::map<std::size_t, ExecutionPlan> unrounded;
  /// Of a kernel: before its sizes were fixed, which is how the store knows it.
  std::optional<Program> open_kernel;
};

SourcePlan plan_source(const Source& source, const BuildOptions& options);

/// A hash of all that plan_source() reads, weights too.
std::string source_hash(const Source& source, const SourceOptions& options);

/// The signature of the kernel or the chosen entry, which takes far less time than a plan.
Program read_interface(const Source& source, const SourceOptions& options);

/// What a library of it would be called and how, and whether it would have a schedule.
PlanSummary read_form(const Source& source, const SourceOptions& options);

/// What the store knows one of a model's kernels by.
Task task_of(const EntrySummary& entry, std::size_t kernel, const Target& target);

/// Gives each size that has no value the first of `guesses` that the requirements allow so far.
Sizes with_guesses(const Program& interface, Sizes sizes,
                   const std::function<std::vector<std::int64_t>(const std::string&)>& guesses);

}  // namespace dojo
