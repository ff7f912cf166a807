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
  /// With the best schedules that were known before.
  Build built;
  /// The heaviest comes first.
  std::vector<Workload> workloads;
  /// What building it again will take.
  double build_seconds = 0;
};

/// Both fail unless the target's code can be timed.
Workload workload_of_kernel(const Source& source, const Options& options);
Survey survey_model(const Source& source, const Options& options);

search::Problem problem_of(const Workload& workload, std::uint64_t seed);
double seconds_in(std::span<const Workload> workloads);

/// A kernel's one task, or one for each of a model's kernels.
std::vector<Task> tasks_of(const Source& source, const Options& options);

}  // namespace dojo
