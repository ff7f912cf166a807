#include "driver/tune/tune.h"

#include <cmath>

#include "backend/emit/names.h"
#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "driver/tune/model_tune.h"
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

std::vector<std::string> warnings_of(const Tuning& tuning, const Options& options) {
  const search::Report& report = tuning.report;
  std::vector<std::string> warnings = report.warnings;
  Sizes guessed = tuning.sizes;
  std::erase_if(guessed, [&](const auto& size) { return options.typical.contains(size.first); });
  if (!guessed.empty()) {
    warnings.push_back(fmt::format("{} was tuned at {}; give typical sizes to choose others",
                                   tuning.built.name, assignments(guessed)));
  }
  if (!report.best && report.ending == search::Ending::Budget) {
    warnings.push_back(fmt::format("a budget of {:g} s is too short to search for {}",
                                   options.budget, tuning.built.name));
  }
  if (auto warning = warning_of_faults(report.faults)) warnings.push_back(std::move(*warning));
  return warnings;
}

Tuning tune_kernel(const Source& source, const Options& options, Progress progress,
                   const std::function<bool()>& is_interrupted, const Hints& hints) {
  search::Settings settings = search_settings(options, target_for(options), is_interrupted);
  const Workload workload = workload_of_kernel(source, options);
  const search::Problem problem = problem_of(workload, options.seed);
  const Task& task = workload.task;
  if (hints) settings.hints = hints(task);
  const std::string& name = options.name.empty() ? problem.program.name : options.name;
  emit::check_library_name(name);

  ProgressLine line(name, options.budget, progress == Progress::OnTerminal);
  std::optional<Build> winner;
  settings.show = [&](const search::Report& report) { line.show(report); };
  settings.accept = [&](const Schedule& schedule) {
    winner = build(source, options, {to_schedule_text(schedule), "<tuned schedule>"});
  };
  Store store;
  Tuning tuning{.sizes = problem.sizes};
  try {
    tuning.report = search::run_search(problem, task, store, settings);
  } catch (const SourceError& error) {
    throw located(error, source);
  }

  const Stopwatch building;
  if (winner) winner->origin = tuning.report.expert_stands ? Origin::Expert : Origin::Store;
  tuning.built = winner ? std::move(*winner) : build(source, options);
  tuning.report.phases["build"] += building.seconds();
  tuning.report.seconds = settings.clock.seconds();
  std::ranges::copy(store.take_warnings(), std::back_inserter(tuning.built.artifacts.warnings));
  return tuning;
}

/// The targets that can run here share the budget. The report's best is the widest's.
Tuning tune_variants(const Source& source, const Options& options, Progress progress,
                     const std::function<bool()>& is_interrupted) {
  const Stopwatch clock;
  std::vector<Options> variants = variants_of(options);
  require_real_times(executor_of(target_for(variants.back())), "tune " + source.file);
  std::erase_if(variants,
                [](const Options& each) { return !executor_of(target_for(each)).can_run(); });
  std::vector<Tuning> tunings;
  for (Options& variant : variants) {
    variant.budget = options.budget / static_cast<double>(variants.size());
    if (progress == Progress::Always) fmt::print(stderr, "tuning for {}\n", variant.target);
    tunings.push_back(tune(source, variant, progress, is_interrupted));
    if (tunings.back().report.ending == search::Ending::Interrupted) break;
  }
  Tuning& tuning = tunings.front();
  for (const Tuning& other : std::span(tunings).subspan(1)) {
    tuning.report.timed += other.report.timed;
    tuning.report.recalled += other.report.recalled;
    std::ranges::copy(other.report.faults, std::back_inserter(tuning.report.faults));
  }
  const Stopwatch building;
  tuning.built = build(source, options);
  tuning.report.phases["build"] = building.seconds();
  tuning.report.seconds = clock.seconds();
  add_search_warnings(tuning, options);
  return std::move(tuning);
}

}  // namespace

search::Settings search_settings(const Options& options, const Target& target,
                                 const std::function<bool()>& is_interrupted) {
  return {.budget_seconds = options.budget,
          .searcher = searcher_for(options),
          .starts_plain = options.start == "plain",
          .most_measurements = options.measurements > 0 ? options.measurements : SIZE_MAX,
          .has_endpoint = !options.endpoint.empty(),
          .toolchain = search::system_toolchain(target),
          .lock_file = tuning_lock_file(),
          .is_interrupted = is_interrupted};
}

void check_search_options(const Options& options) {
  if (!std::isfinite(options.budget) || options.budget <= 0) {
    fail("the budget must be a positive number of seconds, and is {}", options.budget);
  }
  searcher_for(options);
}

void add_search_warnings(Tuning& tuning, const Options& options) {
  std::ranges::copy(warnings_of(tuning, options),
                    std::back_inserter(tuning.built.artifacts.warnings));
}

Tuning tune(const Source& source, const Options& options, Progress progress,
            const std::function<bool()>& is_interrupted, const Hints& hints) {
  check_search_options(options);
  if (variants_of(options).size() > 1)
    return tune_variants(source, options, progress, is_interrupted);
  const auto tune_any = is_model(source, options) ? tune_model : tune_kernel;
  Tuning tuning = tune_any(source, options, progress, is_interrupted, hints);
  add_search_warnings(tuning, options);
  return tuning;
}

Build tune_and_build(const Source& source, const Options& options,
                     const std::function<bool()>& is_interrupted) {
  if (options.budget != 0) return tune(source, options, Progress::OnTerminal, is_interrupted).built;
  searcher_for(options);
  Build built = build(source, options);
  const Options usual;
  if (options.search != usual.search || options.start != usual.start || options.measurements > 0) {
    built.artifacts.warnings.emplace_back("there was no search, since no budget was given");
  }
  return built;
}

}  // namespace dojo
