#include "cli/jobs.h"
#include "cli/json.h"
#include "cli/report.h"
#include "cli/tune.h"
#include "driver/tune/learning.h"

namespace dojo::cli {
namespace {

void search_each(const Invocation& invocation) {
  for (Job& job : jobs_of(invocation)) {
    job.options.search = "agent";
    if (job.options.budget == 0) job.options.budget = kDefaultBudget;
    const Tuning tuning = search_and_tell(job.source, job.options);
    if (tuning.report.ending == search::Ending::Interrupted) break;
  }
  release_signals();
}

}  // namespace

void learn_command(const Invocation& invocation) {
  for (const std::string& file : invocation.files) {
    if (file.ends_with(".onnx")) {
      fail("{} is a model: `dojo tune` it, and `dojo learn` will find its kernels in the store",
           file);
    }
  }
  const std::filesystem::path destination =
      policy_destination(invocation.output, invocation.options, invocation.force);
  require_not_input(destination, {invocation.files.begin(), invocation.files.end()});
  search_each(invocation);
  fmt::print(stderr, "training on the store\n");
  const Learning learning = learn_from_store(destination, invocation.options, invocation.force);
  warn(learning.warnings);
  if (invocation.json) return print_learning_json(learning);
  const learn::Policy& policy = learning.policy;
  fmt::print("learnt from {} move{} between {} measurements of {} task{}\n{}\n", learning.moves,
             learning.moves == 1 ? "" : "s", policy.measurements, policy.tasks,
             policy.tasks == 1 ? "" : "s", learning.file.string());
}

}  // namespace dojo::cli
