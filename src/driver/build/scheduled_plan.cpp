#include "driver/build/scheduled_plan.h"

#include <algorithm>

#include "backend/run/check/failure.h"
#include "driver/build/host_code.h"
#include "driver/build/pipeline.h"
#include "support/cores.h"
#include "support/parallel.h"
#include "support/text.h"

namespace dojo {
namespace {

/// Each holds several copies of its kernel's arrays.
constexpr int kMostChecksAtOnce = 4;

/// Going through the library's own exports checks its choice of target too.
std::string export_of(const KernelJob& job, const Build& built) {
  const std::string exports = exports_of(built, job.entry);
  const std::string own = name_of_variant(exports, built, job.variant);
  if (built.model) return inner_kernel_name(own, job.number);
  return job.variant == picked_variant(built.variants) ? exports : own;
}

/// What does each job's constant work on this machine, if it has any. One compilation serves all.
std::map<const KernelJob*, worker::Export> preparers_of(const std::vector<KernelJob*>& jobs,
                                                        worker::Worker& worker) {
  std::vector<Program> programs;
  std::map<const KernelJob*, std::size_t> numbers;
  for (const KernelJob* job : jobs) {
    Stages stages = stages_of(job->optimised.program);
    if (stages.prepared.empty()) continue;
    // As the weights' packer names and orders them, so that the cache has this code already.
    stages.prepare.name = "prepare";
    numbers[job] = std::ranges::find(programs, stages.prepare) - programs.begin();
    if (numbers[job] == programs.size()) programs.push_back(stages.prepare);
  }
  if (programs.empty()) return {};
  const worker::Code code = worker.keep(host_binary(programs), Executor{});
  std::map<const KernelJob*, worker::Export> preparers;
  for (const auto& [job, number] : numbers) {
    preparers[job] = {code, host_export(number), programs[number]};
  }
  return preparers;
}

/// Nothing if the kernel is wrong.
std::optional<CheckReport> check_job(KernelJob& job, const CheckSite& site,
                                     const std::optional<worker::Staged>& code, std::uint64_t seed,
                                     const std::string& prefix) {
  const Task& task = job.task;
  try {
    return verify({task.kernel, task.fixed, task.typical, job.optimised}, site, seed, code);
  } catch (const CheckFailure& failure) {
    if (job.failure.empty()) job.failure = failure.what();
    return std::nullopt;
  } catch (const Error& error) {
    if (prefix.empty()) throw;
    fail("{}{}", prefix, error.what());
  }
}

}  // namespace

std::vector<KernelJob> jobs_of(const PlanSummary& summary,
                               const std::optional<Program>& open_kernel,
                               const BuildOptions& options) {
  std::vector<KernelJob> jobs;
  const std::vector<Target>& variants = options.targets.variants;
  for (std::size_t variant = 0; variant < variants.size(); ++variant) {
    for (std::size_t entry = 0; entry < summary.variants[variant].size(); ++entry) {
      const EntrySummary& own = summary.variants[variant][entry];
      for (std::size_t number = 0; number < own.kernels.size(); ++number) {
        jobs.push_back(
            {variant, entry, number,
             open_kernel ? task_for(*open_kernel, options.sizes, options.typical, variants[variant])
                         : task_of(own, number, variants[variant])});
      }
    }
  }
  return jobs;
}

std::string layer_of(const KernelJob& job, const PlanSummary& summary) {
  const std::vector<Step>& steps = summary.variants[job.variant][job.entry].steps;
  return "layer " + in_quotes(std::ranges::find(steps, job.number, &Step::kernel)->layer);
}

bool fall_back(KernelJob& job) {
  while (!job.known && job.fallback != Fallback::PlainLoops) {
    job.fallback = job.fallback ? Fallback::PlainLoops : Fallback::SimpleNests;
    try {
      job.optimised =
          play_fallback(*job.fallback, sized_kernel(job.task), job.task.target, job.task.typical);
      return true;
    } catch (const Refusal&) {
      continue;
    }
  }
  return false;
}

std::vector<std::vector<ExecutionPlan>> stage_plans(const SourcePlan& plan,
                                                    const std::vector<KernelJob>& jobs,
                                                    WeightsPacker& packer) {
  std::vector<std::vector<ExecutionPlan>> staged = plan.variants;
  auto job = jobs.begin();
  for (std::vector<ExecutionPlan>& variant : staged) {
    for (ExecutionPlan& entry : variant) {
      std::vector<Stages> stages;
      while (stages.size() < entry.kernels.size()) {
        stages.push_back(stages_of((job++)->optimised.program));
      }
      entry = packer.add(entry, stages);
    }
  }
  return staged;
}

CheckReport check_kernels(const Build& built, const PlanSummary& summary,
                          const std::vector<KernelJob*>& jobs, const CheckSite& site,
                          std::uint64_t seed, std::vector<KernelJob*>& failed) {
  const std::map<const KernelJob*, worker::Export> preparers = preparers_of(jobs, site.worker);
  const auto prefix_of = [&](const KernelJob& job) {
    return built.model ? layer_of(job, summary) + ": " : "";
  };
  // A board or a GPU takes one check at a time.
  const bool is_local = site.code && site.code->executor.is_this_process();
  const std::size_t threads = is_local ? std::min(usable_cores(), kMostChecksAtOnce) : 1;
  std::vector<std::optional<worker::Worker>> helpers(threads);
  std::vector<std::optional<CheckReport>> reports(jobs.size());
  share_jobs(jobs.size(), threads, [&](std::size_t number, std::size_t thread) {
    KernelJob& job = *jobs[number];
    std::optional<worker::Staged> code;
    if (site.code) {
      code.emplace().run = {*site.code, export_of(job, built), sized_kernel(job.task)};
      if (preparers.contains(&job)) code->prepare = preparers.at(&job);
    }
    if (thread > 0 && !helpers[thread]) helpers[thread].emplace();
    const CheckSite own{thread > 0 ? *helpers[thread] : site.worker, site.code, site.scheduled_for,
                        site.runs_as};
    reports[number] = check_job(job, own, code, seed, prefix_of(job));
  });

  CheckReport total;
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    if (reports[number]) {
      total.add(*reports[number], prefix_of(*jobs[number]));
    } else {
      failed.push_back(jobs[number]);
    }
  }
  return total;
}

}  // namespace dojo
