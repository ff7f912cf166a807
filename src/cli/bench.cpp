#include <algorithm>

#include "cli/bench_model.h"
#include "cli/jobs.h"
#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "driver/build/plan_source.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

bool is_tuned(const Job& job) {
  Store store;
  const bool found = store.exists() && store.best(task_of(job.source, job.options));
  warn(store.take_warnings());
  return found;
}

std::vector<Job> plan_jobs(const Invocation& invocation) {
  std::vector<Job> jobs = jobs_of(invocation);
  for (Job& job : jobs) {
    // A tuned schedule is found under the flags that it was tuned with, which may omit sizes.
    if (job.timed != job.options.typical && !is_tuned(job)) job.options.typical = job.timed;
  }
  return jobs;
}

BenchedKernel run_job(const Job& job, const BenchFlags& flags) {
  BenchedKernel kernel{build_and_tell(job.source, job.options, flags.schedule), job.options.sizes};
  kernel.sizes.insert(job.timed.begin(), job.timed.end());
  kernel.benchmark = bench(kernel.built, {job.timed, job.options.seed, !flags.skip_plain_loops});
  warn(kernel.benchmark.warnings);
  return kernel;
}

std::string limit_text(const Benchmark& benchmark) {
  if (!benchmark.has_limits()) return "-";
  return benchmark.compute_seconds() > benchmark.memory_seconds()
             ? fmt::format("{:.1f} GFLOP/s", benchmark.limits.operations_per_second / 1e9)
             : fmt::format("{:.1f} GB/s", benchmark.limits.bytes_per_second / 1e9);
}

Row row_for(const BenchedKernel& kernel) {
  const Benchmark& benchmark = kernel.benchmark;
  const double seconds = benchmark.timing.median;
  const std::optional<double>& plain = benchmark.plain_seconds;
  return {kernel.built.name,
          assignments(kernel.sizes),
          duration_text(seconds),
          fmt::format("{:.1f}", benchmark.work.operations / seconds / 1e9),
          fmt::format("{:.1f}", benchmark.bytes() / seconds / 1e9),
          plain ? duration_text(*plain) : "-",
          plain ? fmt::format("{:.1f}x", *plain / seconds) : "-",
          benchmark.has_limits() ? fmt::format("{:.0f}%", 100 * benchmark.share_of_limit()) : "-",
          limit_text(benchmark)};
}

void print_kernels(const std::vector<BenchedKernel>& kernels) {
  std::vector<Row> rows{{"kernel", "sizes", "time", "GFLOP/s", "GB/s", "plain loops", "speed-up",
                         "share of limit", "limit"}};
  std::ranges::transform(kernels, std::back_inserter(rows), row_for);
  print_table(rows, /*text_columns=*/2);
}

}  // namespace

void bench_command(const Invocation& invocation, const BenchFlags& flags) {
  if (names_language_model(invocation))
    return flags.by_layer ? bench_layers(invocation, flags) : bench_language_model(invocation);
  for (const std::string& file : invocation.files) {
    if (is_model(read_source(file), source_options(invocation.options)))
      return bench_layers(invocation, flags);
  }
  std::vector<BenchedKernel> kernels;
  for (const Job& job : plan_jobs(invocation)) {
    kernels.push_back(run_job(job, flags));
  }
  if (invocation.json) {
    print_bench_json(kernels);
  } else {
    print_kernels(kernels);
  }
}

}  // namespace dojo::cli
