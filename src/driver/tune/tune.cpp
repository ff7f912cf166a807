#include "driver/tune/tune.h"

#include <cmath>

#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "driver/build/verify.h"
#include "driver/tune/progress.h"
#include "driver/tune/strategy.h"
#include "driver/tune/workload.h"
#include "frontend/notation/schedule_file.h"
#include "support/text.h"

namespace dojo {
namespace {

std::filesystem::path tuning_lock_file() {
  const std::optional<std::filesystem::path> directory = cache_directory();
  if (!directory) return {};
  std::error_code left_to_the_store;
  std::filesystem::create_directories(*directory, left_to_the_store);
  return *directory / "tuning.lock";
}

/// A candidate that the compiler or the memory could not take is no surprise. These are.
std::optional<std::string> warning_of_faults(const std::vector<Measurement>& faults) {
  std::vector<Measurement> grave = faults;
  std::erase_if(grave, [](const Measurement& record) {
    return record.fate == Fate::NotCompiled || record.fate == Fate::OutOfMemory;
  });
  if (grave.empty()) return std::nullopt;
  const bool is_one = grave.size() == 1;
  return fmt::format("the search set aside {} {} wrong, crashed or hung{}: {}", grave.size(),
                     is_one ? "candidate that was" : "candidates that were",
                     is_one ? "" : "; the first", grave.front().fault);
}

std::vector<std::string> warnings_of(const Tuning& tuning, const Sizes& typical, double budget) {
  const search::Report& report = tuning.report;
  std::vector<std::string> warnings = report.warnings;
  Sizes guessed = tuning.sizes;
  std::erase_if(guessed, [&](const auto& size) { return typical.contains(size.first); });
  if (!guessed.empty()) {
    warnings.push_back(fmt::format("{} was tuned at {}; give typical sizes to choose others",
                                   tuning.built.name, assignments(guessed)));
  }
  if (!report.best && report.ending == search::Ending::Budget) {
    warnings.push_back(
        fmt::format("a budget of {:g} s is too short to search for {}", budget, tuning.built.name));
  }
  if (auto warning = warning_of_faults(report.faults)) warnings.push_back(std::move(*warning));
  return warnings;
}

void add_report(search::Report& total, const search::Report& report) {
  total.timed += report.timed;
  total.duplicates += report.duplicates;
  total.recalled += report.recalled;
  std::ranges::copy(report.faults, std::back_inserter(total.faults));
  std::ranges::copy(report.warnings, std::back_inserter(total.warnings));
  std::ranges::copy(report.speeds, std::back_inserter(total.speeds));
  if (report.ending == search::Ending::Interrupted) total.ending = report.ending;
  for (const auto& [phase, seconds] : report.phases) {
    total.phases[phase] += seconds;
  }
}

struct TuneRequest {
  const Source& source;
  Progress progress;
  const std::function<bool()>& is_interrupted;
  const Hints& hints;
};

/// Shares one target's budget among a source's kernels.
class Tuner {
 public:
  Tuner(const TuneRequest& request, const BuildOptions& options, const SearchOptions& searching)
      : request_(request),
        options_(options),
        searching_(searching),
        survey_(survey(request.source, options, searching.budget)),
        is_kernel_(!survey_.built),
        latest_(std::move(survey_.built)) {}

  Tuning run() {
    search::Report report =
        is_kernel_ ? search_one(survey_.workloads.front(), seconds_left()) : search_steps();
    const Stopwatch building;
    Tuning tuning{latest_ ? std::move(*latest_) : build(request_.source, options_),
                  std::move(report), survey_.sizes};
    if (is_kernel_ && latest_)
      tuning.built.origin = tuning.report.expert_stands ? Origin::Expert : Origin::Store;
    tuning.report.phases["build"] += building.seconds();
    tuning.report.seconds = clock_.seconds();
    return tuning;
  }

 private:
  double seconds_left() const {
    return searching_.budget - survey_.build_seconds - clock_.seconds();
  }

  /// What an earlier search left unused goes to the later ones, and the lightest may get none.
  search::Report search_steps() {
    std::span<const Workload> waiting = survey_.workloads;
    Measurement whole{.seconds = seconds_in(waiting), .expert_seconds = seconds_in(waiting)};
    search::Report total;
    for (; !waiting.empty() && seconds_left() >= kShortestSearch; waiting = waiting.subspan(1)) {
      const Workload& workload = waiting.front();
      const double share = seconds_left() * workload.seconds / seconds_in(waiting);
      const search::Report report = search_one(workload, std::max(kShortestSearch, share));
      add_report(total, report);
      total.expert_stands = total.expert_stands && report.expert_stands;
      if (const std::optional<Measurement>& best = report.best) {
        whole.seconds -= workload.seconds * (1 - (best->seconds / best->expert_seconds));
        total.best = whole;
      }
      if (total.ending == search::Ending::Interrupted) break;
    }
    if (!total.expert_stands) latest_.reset();
    return total;
  }

  search::Report search_one(const Workload& workload, double seconds) {
    const Task& task = workload.task;
    search::Settings settings = search_settings(searching_, request_.is_interrupted);
    settings.budget_seconds = seconds;
    if (request_.hints) settings.hints = request_.hints(task);
    ProgressLine line(is_kernel_ ? survey_.name : survey_.name + " " + task.kernel.name, seconds,
                      request_.progress == Progress::OnTerminal);
    settings.show = [&](const search::Report& report) { line.show(report); };
    settings.accept = [&](const Schedule& schedule) { accept(task, schedule); };
    Store store;
    try {
      search::Report report =
          search::run_search(problem_of(workload, options_.seed), task, store, settings);
      std::ranges::copy(store.take_warnings(), std::back_inserter(report.warnings));
      return report;
    } catch (const SourceError& error) {
      if (!request_.source.is_notation()) throw;
      throw located(error, request_.source);
    }
  }

  /// A kernel's check is its build, which is then kept.
  void accept(const Task& task, const Schedule& schedule) {
    if (!is_kernel_) return check_alone(task, schedule, options_.seed);
    latest_ = build(request_.source, options_, {to_schedule_text(schedule), "<tuned schedule>"});
  }

  Stopwatch clock_;
  const TuneRequest& request_;
  const BuildOptions& options_;
  const SearchOptions& searching_;
  Survey survey_;
  bool is_kernel_;
  /// A build with the best schedules so far, if there is one.
  std::optional<Build> latest_;
};

/// The targets that can run here share the budget. The report's best is the widest's.
Tuning tune_variants(const TuneRequest& request, const BuildOptions& options,
                     SearchOptions searching) {
  const Stopwatch clock;
  std::vector<Target> variants = options.targets.variants;
  require_real_times(executor_of(variants.back()), "tune " + request.source.file);
  std::erase_if(variants, [](const Target& each) { return !executor_of(each).can_run(); });
  searching.budget /= static_cast<double>(variants.size());
  std::optional<Tuning> tuning;
  for (const Target& variant : variants) {
    if (request.progress == Progress::Always) fmt::print(stderr, "tuning for {}\n", variant.name);
    Tuning own = Tuner(request, options.for_target(variant), searching).run();
    if (tuning) {
      add_report(tuning->report, own.report);
    } else {
      tuning = std::move(own);
    }
    if (tuning->report.ending == search::Ending::Interrupted) break;
  }
  const Stopwatch building;
  tuning->built = build(request.source, options);
  tuning->report.phases["build"] = building.seconds();
  tuning->report.seconds = clock.seconds();
  return std::move(*tuning);
}

}  // namespace

search::Settings search_settings(const SearchOptions& searching,
                                 const std::function<bool()>& is_interrupted) {
  return {.budget_seconds = searching.budget,
          .searcher = searcher_for(searching),
          .starts_plain = searching.start == "plain",
          .most_measurements = searching.measurements > 0 ? searching.measurements : SIZE_MAX,
          .has_endpoint = !searching.endpoint.empty(),
          .lock_file = tuning_lock_file(),
          .is_interrupted = is_interrupted};
}

void check_search_options(const SearchOptions& searching) {
  if (!std::isfinite(searching.budget) || searching.budget <= 0) {
    fail("the budget must be a positive number of seconds, and is {}", searching.budget);
  }
  searcher_for(searching);
}

void add_search_warnings(Tuning& tuning, const Sizes& typical, double budget) {
  std::ranges::copy(warnings_of(tuning, typical, budget),
                    std::back_inserter(tuning.built.artifacts.warnings));
}

Tuning tune(const Source& source, const BuildOptions& options, const SearchOptions& searching,
            Progress progress, const std::function<bool()>& is_interrupted, const Hints& hints) {
  check_search_options(searching);
  const TuneRequest request{source, progress, is_interrupted, hints};
  Tuning tuning = options.targets.variants.size() > 1 ? tune_variants(request, options, searching)
                                                      : Tuner(request, options, searching).run();
  add_search_warnings(tuning, options.typical, searching.budget);
  return tuning;
}

Build tune_and_build(const Source& source, const BuildOptions& options,
                     const SearchOptions& searching, const std::function<bool()>& is_interrupted) {
  if (searching.budget != 0)
    return tune(source, options, searching, Progress::OnTerminal, is_interrupted).built;
  searcher_for(searching);
  Build built = build(source, options);
  const SearchOptions usual;
  if (searching.method != usual.method || searching.start != usual.start ||
      searching.measurements > 0) {
    built.artifacts.warnings.emplace_back("there was no search, since no budget was given");
  }
  return built;
}

}  // namespace dojo
