#include <algorithm>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "notation/read.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

struct Job {
  Source source;
  Options options;
};

Sizes sizes_of(const Program& kernel, Sizes sizes) {
  const std::vector<std::string> known = kernel.all_sizes();
  std::erase_if(sizes,
                [&](const auto& size) { return std::ranges::count(known, size.first) == 0; });
  return sizes;
}

/// Each file takes the sizes that its kernel has. Every file is read before any is built, so that
/// a mistake in the last shows at once.
std::vector<Job> plan_jobs(const Invocation& invocation) {
  const Options& shared = invocation.options;
  Sizes unused = shared.sizes;
  unused.insert(shared.typical.begin(), shared.typical.end());
  std::vector<Job> jobs;
  for (const std::string& file : invocation.files) {
    Job& job = jobs.emplace_back(Job{read_source(file), shared});
    const Module module = read_module(job.source.text, job.source.file);
    const Program& kernel = choose_kernel(module, shared.kernel);
    if (invocation.files.size() > 1) {
      job.options.sizes = sizes_of(kernel, shared.sizes);
      job.options.typical = sizes_of(kernel, shared.typical);
    }
    job.options.typical =
        complete_sizes(specialise(kernel, job.options, job.source), job.options.typical);
    for (const std::string& name : kernel.all_sizes()) {
      unused.erase(name);
    }
  }
  if (!unused.empty()) fail("none of the kernels has a size {}", unused.begin()->first);
  return jobs;
}

BenchedKernel run_job(const Job& job, bool time_plain_loops) {
  BenchedKernel kernel{build_and_tell(job.source, job.options), job.options.sizes};
  kernel.sizes.insert(job.options.typical.begin(), job.options.typical.end());
  kernel.benchmark = bench(kernel.built, {job.options.typical, job.options.seed, time_plain_loops});
  warn(kernel.benchmark.warnings);
  return kernel;
}

using Row = std::vector<std::string>;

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
          fmt::format("{:.0f}%", 100 * benchmark.share_of_limit()),
          benchmark.compute_seconds() > benchmark.memory_seconds()
              ? fmt::format("{:.1f} GFLOP/s", benchmark.limits.operations_per_second / 1e9)
              : fmt::format("{:.1f} GB/s", benchmark.limits.bytes_per_second / 1e9)};
}

void print_table(const std::vector<BenchedKernel>& kernels) {
  constexpr std::size_t kTextColumns = 2;
  std::vector<Row> rows{{"kernel", "sizes", "time", "GFLOP/s", "GB/s", "plain loops", "speed-up",
                         "share of limit", "limit"}};
  std::ranges::transform(kernels, std::back_inserter(rows), row_for);
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (column < kTextColumns) {
        fmt::print("{:<{}}", row[column], widths[column]);
      } else {
        fmt::print("{:>{}}", row[column], widths[column]);
      }
      fmt::print("{}", column + 1 == row.size() ? "\n" : "  ");
    }
  }
}

}  // namespace

void bench_command(const Invocation& invocation) {
  std::vector<BenchedKernel> kernels;
  for (const Job& job : plan_jobs(invocation)) {
    kernels.push_back(run_job(job, !invocation.skip_plain_loops));
  }
  if (invocation.json) {
    print_bench_json(kernels);
  } else {
    print_table(kernels);
  }
}

}  // namespace dojo::cli
