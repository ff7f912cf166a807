#include "cli/jobs.h"

#include <algorithm>

#include "driver/bench/bench.h"
#include "frontend/notation/read.h"

namespace dojo::cli {
namespace {

Sizes sizes_of(const Program& kernel, Sizes sizes) {
  const std::vector<std::string> known = kernel.all_sizes();
  std::erase_if(sizes,
                [&](const auto& size) { return std::ranges::count(known, size.first) == 0; });
  return sizes;
}

}  // namespace

std::vector<Job> jobs_of(const Invocation& invocation) {
  const BuildOptions shared = build_options(invocation.options);
  Sizes unused = shared.sizes;
  unused.insert(shared.typical.begin(), shared.typical.end());
  std::vector<Job> jobs;
  for (const std::string& file : invocation.files) {
    Job& job = jobs.emplace_back(Job{read_source(file), shared});
    const Module module = read_module(job.source.text, job.source.file);
    const Program& kernel = choose_kernel(module, shared.kernel, job.source);
    if (invocation.files.size() > 1) {
      job.options.sizes = sizes_of(kernel, shared.sizes);
      job.options.typical = sizes_of(kernel, shared.typical);
    }
    job.timed = complete_sizes(specialise(kernel, job.options, job.source), job.options.typical);
    for (const std::string& name : kernel.all_sizes()) {
      unused.erase(name);
    }
  }
  if (!unused.empty()) fail("none of the kernels has a size {}", unused.begin()->first);
  return jobs;
}

}  // namespace dojo::cli
