// A source's kernels on their way: scheduled, staged, lowered and checked, for every entry and
// target.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/emit/model.h"
#include "driver/build/plan_source.h"
#include "driver/build/verify.h"
#include "driver/build/weights.h"

namespace dojo {

/// One kernel of one entry, for one target.
struct KernelJob {
  std::size_t variant = 0;
  std::size_t entry = 0;
  std::size_t number = 0;
  Task task;
  /// Without it, the expert schedules the kernel.
  std::optional<FoundSchedule> known;
  Optimised optimised;
  /// Set once the expert's schedule has failed its check, with the first failure.
  std::optional<Fallback> fallback;
  std::string failure;
};

/// With nothing scheduled yet. `open_kernel` is as in SourcePlan.
std::vector<KernelJob> jobs_of(const PlanSummary& summary,
                               const std::optional<Program>& open_kernel,
                               const BuildOptions& options);

/// `layer 'conv1'`, for the first layer that uses the kernel.
std::string layer_of(const KernelJob& job, const PlanSummary& summary);

/// Gives a kernel that has failed its check a plainer schedule. False if there is none.
bool fall_back(KernelJob& job);

/// The plans with their scheduled kernels, whose constants are in `packer`.
std::vector<std::vector<ExecutionPlan>> stage_plans(const SourcePlan& plan,
                                                    const std::vector<KernelJob>& jobs,
                                                    WeightsPacker& packer);

/// Checks each kernel of one target, at a site. Those that fail get their `failure`, and go in
/// `failed`.
CheckReport check_kernels(const Build& built, const PlanSummary& summary,
                          const std::vector<KernelJob*>& jobs, const CheckSite& site,
                          std::uint64_t seed, std::vector<KernelJob*>& failed);

}  // namespace dojo
