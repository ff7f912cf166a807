// The kernels that a budget of search is shared among.
#pragma once

#include <span>

#include "driver/build/build.h"
#include "driver/build/plan_source.h"
#include "tune/search/candidate.h"

namespace dojo {

/// A shorter search does little but build the expert's code.
inline constexpr double kShortestSearch = 3;

struct Workload {
  Task task;
  /// Where candidates are timed: a value for every open size.
  Sizes sizes;
  bool has_cold_constants = false;
  /// Of all its steps in one call of the model.
  double seconds = 1;
};

struct Survey {
  std::string name;
  /// The heaviest comes first.
  std::vector<Workload> workloads;
  /// The open sizes at which they are timed.
  Sizes sizes;
  /// A model is built, with the best schedules that were known before, to time its steps.
  std::optional<Build> built;
  /// What building it again will take.
  double build_seconds = 0;
};

/// Fails unless the target's code can be timed. It takes a small part of `budget`.
Survey survey(const Source& source, const BuildOptions& options, double budget);

search::Problem problem_of(const Workload& workload, std::uint64_t seed);
double seconds_in(std::span<const Workload> workloads);

/// A kernel's one task, or one for each of a model's kernels.
std::vector<Task> tasks_of(const Source& source, const BuildOptions& options);

}  // namespace dojo
