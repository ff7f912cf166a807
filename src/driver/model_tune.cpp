#include "driver/model_tune.h"

#include <algorithm>
#include <numeric>

#include "driver/model_bench.h"
#include "driver/model_build.h"
#include "driver/pipeline.h"
#include "driver/progress.h"

namespace dojo {
namespace {

/// A shorter search does little but build the expert's code.
constexpr double kShortestSearch = 3;
/// What the last build takes for each kernel, where the first was found in the cache.
constexpr double kSecondsToBuildAKernel = 0.8;

struct Share {
  std::size_t kernel = 0;
  /// Of all its steps in one call.
  double seconds = 0;
};

/// The heaviest comes first.
std::vector<Share> shares_of(const Build& built, const Options& options) {
  std::vector<Share> shares(built.model->kernels.size());
  for (const LayerTiming& layer :
       bench_model(built, options.seed, std::min(options.budget / 50, 1.0)).layers) {
    shares[layer.kernel] = {layer.kernel, shares[layer.kernel].seconds + layer.seconds};
  }
  std::erase_if(shares, [](const Share& share) { return share.seconds == 0; });
  std::ranges::sort(shares, std::greater<>(), &Share::seconds);
  return shares;
}

double seconds_in(const std::vector<Share>& shares) {
  return std::accumulate(shares.begin(), shares.end(), 0.0,
                         [](double total, const Share& share) { return total + share.seconds; });
}

search::Report search_kernel(const Build& built, const Task& task, const Options& options,
                             double budget, Progress progress,
                             const std::function<bool()>& is_interrupted) {
  const std::string label = fmt::format("{} {}", built.name, task.kernel.name);
  const bool is_large = built.model->weights.count() > task.target.l3_bytes / 2;
  const search::Problem problem{task.kernel,  task.target, task.typical,         task.typical,
                                options.seed, is_large,    venue_of(task.target)};
  search::Settings settings = search_settings(options, task.target, is_interrupted);
  settings.budget_seconds = budget;
  ProgressLine line(label, budget, progress == Progress::OnTerminal);
  settings.show = [&](const search::Report& report) { line.show(report); };
  settings.accept = [&](const Schedule& schedule) { check_alone(task, schedule, options.seed); };
  Store store;
  search::Report report = search::run_search(problem, task, store, settings);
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
                  const std::function<bool()>& is_interrupted) {
  const Stopwatch clock;
  const PlannedModel planned = plan_model(source, options);
  require_real_times(venue_of(target_for(options)), "tune " + planned.model.interface.name);
  const Stopwatch building;
  Tuning tuning{build_model(source, options, planned), {}, planned.typical};
  const double kernels = static_cast<double>(planned.model.kernels.size());
  const double last_build =
      std::max(building.seconds(), tuning.built.cached ? kSecondsToBuildAKernel * kernels : 0);
  const auto seconds_left = [&] { return options.budget - last_build - clock.seconds(); };

  std::vector<Share> shares = shares_of(tuning.built, options);
  const double before = seconds_in(shares);
  double after = before;
  search::Report& total = tuning.report;
  while (!shares.empty() && total.ending != search::Ending::Interrupted &&
         seconds_left() >= kShortestSearch) {
    const Share share = shares.front();
    // What an earlier search left unused goes to the later ones, and the lightest may get none.
    const double budget =
        std::max(kShortestSearch, seconds_left() * share.seconds / seconds_in(shares));
    shares.erase(shares.begin());
    const search::Report report =
        search_kernel(tuning.built, task_of(planned, share.kernel, options), options, budget,
                      progress, is_interrupted);
    add_report(total, report);
    if (!report.best) continue;
    after -= share.seconds * (1 - (report.best->seconds / report.best->expert_seconds));
    total.best = Measurement{.seconds = after, .expert_seconds = before};
  }

  const Stopwatch rebuilding;
  if (!total.expert_stands) tuning.built = build_model(source, options, planned);
  total.phases["build"] += rebuilding.seconds();
  total.seconds = clock.seconds();
  return tuning;
}

}  // namespace dojo
