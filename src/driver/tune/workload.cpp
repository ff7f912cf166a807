#include "driver/tune/workload.h"

#include <algorithm>

#include "core/analysis/finalise.h"
#include "driver/bench/bench.h"
#include "driver/bench/model_bench.h"
#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "driver/build/scheduled_plan.h"
#include "support/process.h"

namespace dojo {
namespace {

Survey survey_kernel(const Source& source, const BuildOptions& options) {
  const Program program = read_kernel(source, options);
  const Sizes sizes = complete_sizes(program, options.typical);
  const Work work = count_work(program, sizes);
  if (work.bytes_read + work.bytes_written > static_cast<double>(physical_memory_bytes()) / 2) {
    fail("cannot tune {}: its arrays would take over half of this machine's memory", program.name);
  }
  const std::string& name = options.name.empty() ? program.name : options.name;
  emit::check_library_name(name);
  return {name, {Workload{task_of(source, options), sizes}}, sizes};
}

Survey survey_model(const Source& source, const BuildOptions& options, double budget) {
  // Where the first build was found in the cache, and so says nothing of the last.
  constexpr double kSecondsToBuildAKernel = 0.8;
  const Stopwatch building;
  Survey survey{.built = build(source, options)};
  const Build& built = *survey.built;
  survey.name = built.name;
  survey.sizes = built.entry().typical;
  const std::size_t kernels = built.entry().kernels.size();
  survey.build_seconds = std::max(
      building.seconds(), built.cached ? kSecondsToBuildAKernel * static_cast<double>(kernels) : 0);

  std::vector<double> seconds(kernels);
  for (const LayerTiming& layer :
       bench_model(built, options.seed, std::min(budget / 50, 1.0)).layers) {
    seconds[layer.kernel] += layer.seconds;
  }
  const bool is_large = built.model->weights.count() > built.target.l3_bytes / 2;
  for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
    if (seconds[kernel] == 0) continue;
    Task task = task_of(built.entry(), kernel, options.targets.picked());
    task.kernel = finalise(task.kernel);
    survey.workloads.push_back({task, task.typical, is_large, seconds[kernel]});
  }
  std::ranges::sort(survey.workloads, std::greater<>(), &Workload::seconds);
  return survey;
}

}  // namespace

Survey survey(const Source& source, const BuildOptions& options, double budget) {
  require_real_times(executor_of(options.targets.picked()),
                     "tune " + read_form(source, options).name);
  return is_model(source, options) ? survey_model(source, options, budget)
                                   : survey_kernel(source, options);
}

search::Problem problem_of(const Workload& workload, std::uint64_t seed) {
  const Task& task = workload.task;
  return {sized_kernel(task),      task.target, task.typical,
          workload.sizes,          seed,        workload.has_cold_constants,
          executor_of(task.target)};
}

double seconds_in(std::span<const Workload> workloads) {
  double total = 0;
  for (const Workload& workload : workloads) {
    total += workload.seconds;
  }
  return total;
}

std::vector<Task> tasks_of(const Source& source, const BuildOptions& options) {
  const SourcePlan plan = plan_source(source, options);
  std::vector<Task> tasks;
  for (const KernelJob& job : jobs_of(plan.summary, plan.open_kernel, options)) {
    tasks.push_back(job.task);
  }
  return tasks;
}

}  // namespace dojo
