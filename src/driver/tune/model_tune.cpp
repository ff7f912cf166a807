#include "driver/tune/model_tune.h"

#include <algorithm>

#include "driver/build/plan_source.h"
#include "driver/build/verify.h"
#include "driver/tune/progress.h"
#include "driver/tune/workload.h"

namespace dojo {
namespace {

search::Report search_kernel(const std::string& model, const Workload& workload,
                             search::Settings settings, std::uint64_t seed, Progress progress) {
  const Task& task = workload.task;
  ProgressLine line(fmt::format("{} {}", model, task.kernel.name), settings.budget_seconds,
                    progress == Progress::OnTerminal);
  settings.show = [&](const search::Report& report) { line.show(report); };
  settings.accept = [&](const Schedule& schedule) { check_alone(task, schedule, seed); };
  Store store;
  search::Report report = search::run_search(problem_of(workload, seed), task, store, settings);
  std::ranges::copy(store.take_warnings(), std::back_inserter(report.warnings));
  return report;
}

void add_report(search::Report& total, const search::Report& report) {
  total.timed += report.timed;
  total.duplicates += report.duplicates;
  total.recalled += report.recalled;
  total.faults.insert(total.faults.end(), report.faults.begin(), report.faults.end());
  total.warnings.insert(total.warnings.end(), report.warnings.begin(), report.warnings.end());
  total.expert_stands = total.expert_stands && report.expert_stands;
  total.speeds.insert(total.speeds.end(), report.speeds.begin(), report.speeds.end());
  if (report.ending == search::Ending::Interrupted) total.ending = report.ending;
  for (const auto& [phase, seconds] : report.phases) {
    total.phases[phase] += seconds;
  }
}

}  // namespace

Tuning tune_model(const Source& source, const Options& options, Progress progress,
                  const std::function<bool()>& is_interrupted, const Hints& hints) {
  const Stopwatch clock;
  Survey survey = survey_model(source, options);
  Tuning tuning{std::move(survey.built)};
  tuning.sizes = tuning.built.entry().typical;
  const auto seconds_left = [&] { return options.budget - survey.build_seconds - clock.seconds(); };

  std::span<const Workload> waiting = survey.workloads;
  const double before = seconds_in(waiting);
  double after = before;
  search::Report& total = tuning.report;
  for (; !waiting.empty() && seconds_left() >= kShortestSearch; waiting = waiting.subspan(1)) {
    if (total.ending == search::Ending::Interrupted) break;
    const Workload& workload = waiting.front();
    search::Settings settings = search_settings(options, workload.task.target, is_interrupted);
    // What an earlier search left unused goes to the later ones, and the lightest may get none.
    settings.budget_seconds =
        std::max(kShortestSearch, seconds_left() * workload.seconds / seconds_in(waiting));
    if (hints) settings.hints = hints(workload.task);
    const search::Report report =
        search_kernel(tuning.built.name, workload, settings, options.seed, progress);
    add_report(total, report);
    if (!report.best) continue;
    after -= workload.seconds * (1 - (report.best->seconds / report.best->expert_seconds));
    total.best = Measurement{.seconds = after, .expert_seconds = before};
  }

  const Stopwatch rebuilding;
  if (!total.expert_stands) tuning.built = build(source, options);
  total.phases["build"] += rebuilding.seconds();
  total.seconds = clock.seconds();
  return tuning;
}

}  // namespace dojo
