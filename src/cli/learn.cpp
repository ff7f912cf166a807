#include "cli/jobs.h"
#include "cli/json.h"
#include "cli/report.h"
#include "cli/tune.h"
#include "driver/tune/learning.h"

namespace dojo::cli {
namespace {

void search_each(const Invocation& invocation) {
  SearchOptions searching = with_a_budget(search_options(invocation.options));
  searching.method = "agent";
  for (const Job& job : jobs_of(invocation)) {
    const Tuning tuning = search_and_tell(job.source, job.options, searching);
    if (tuning.report.ending == search::Ending::Interrupted) break;
  }
  release_signals();
}

}  // namespace

void learn_command(const Invocation& invocation, const LearnFlags& flags) {
  for (const std::string& file : invocation.files) {
    if (file.ends_with(".onnx")) {
      fail("{} is a model: `dojo tune` it, and `dojo learn` will find its kernels in the store",
           file);
    }
  }
  const SearchOptions searching = search_options(invocation.options);
  const std::filesystem::path destination =
      policy_destination(flags.output, searching, invocation.force);
  require_not_input(destination, {invocation.files.begin(), invocation.files.end()});
  search_each(invocation);
  fmt::print(stderr, "training on the store\n");
  const Learning learning =
      learn_from_store(destination, build_options(invocation.options), searching, invocation.force);
  warn(learning.warnings);
  if (invocation.json) return print_learning_json(learning);
  const learn::Policy& policy = learning.policy;
  fmt::print("learnt from {} move{} between {} measurements of {} task{}\n{}\n", learning.moves,
             learning.moves == 1 ? "" : "s", policy.measurements, policy.tasks,
             policy.tasks == 1 ? "" : "s", learning.file.string());
}

}  // namespace dojo::cli
