#include "driver/tune/workload.h"

#include <algorithm>

#include "driver/bench/bench.h"
#include "driver/bench/model_bench.h"
#include "driver/build/model_build.h"
#include "driver/build/pipeline.h"
#include "support/worker.h"

namespace dojo {

Workload workload_of_kernel(const Source& source, const Options& options) {
  const Program program = read_kernel(source, options);
  require_real_times(venue_of(target_for(options)), "tune " + program.name);
  const Sizes sizes = complete_sizes(program, options.typical);
  const Work work = count_work(program, sizes);
  if (work.bytes_read + work.bytes_written > static_cast<double>(physical_memory_bytes()) / 2) {
    fail("cannot tune {}: its arrays would take over half of this machine's memory", program.name);
  }
  return {task_of(source, options), sizes};
}

Survey survey_model(const Source& source, const Options& options, const PlannedModel& planned) {
  // Where the first build was found in the cache, and so says nothing of the last.
  constexpr double kSecondsToBuildAKernel = 0.8;
  require_real_times(venue_of(target_for(options)), "tune " + planned.model.interface.name);
  const Stopwatch building;
  Survey survey{build_model(source, options, planned)};
  const Build& built = survey.built;
  const std::size_t kernels = planned.model.kernels.size();
  survey.build_seconds = std::max(
      building.seconds(), built.cached ? kSecondsToBuildAKernel * static_cast<double>(kernels) : 0);

  std::vector<double> seconds(kernels);
  for (const LayerTiming& layer :
       bench_model(built, options.seed, std::min(options.budget / 50, 1.0)).layers) {
    seconds[layer.kernel] += layer.seconds;
  }
  const bool is_large = built.model->weights.count() > built.target.l3_bytes / 2;
  for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
    if (seconds[kernel] == 0) continue;
    const Task task = task_of(planned, kernel, options);
    survey.workloads.push_back({task, task.typical, is_large, seconds[kernel]});
  }
  std::ranges::sort(survey.workloads, std::greater<>(), &Workload::seconds);
  return survey;
}

search::Problem problem_of(const Workload& workload, std::uint64_t seed) {
  const Task& task = workload.task;
  return {sized_kernel(task),          task.target,          task.typical, workload.sizes, seed,
          workload.has_cold_constants, venue_of(task.target)};
}

double seconds_in(std::span<const Workload> workloads) {
  double total = 0;
  for (const Workload& workload : workloads) {
    total += workload.seconds;
  }
  return total;
}

std::vector<Task> tasks_of(const Source& source, const Options& options) {
  if (!is_model(source, options)) return {task_of(source, options)};
  const PlannedModel planned = plan_model(source, options);
  std::vector<Task> tasks;
  for (std::size_t kernel = 0; kernel < planned.model.kernels.size(); ++kernel) {
    tasks.push_back(task_of(planned, kernel, options));
  }
  return tasks;
}

}  // namespace dojo
