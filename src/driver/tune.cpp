#include "driver/tune.h"

#include <cmath>

#include "driver/bench.h"
#include "driver/model_source.h"
#include "driver/model_tune.h"
#include "driver/pipeline.h"
#include "driver/progress.h"
#include "driver/strategy.h"
#include "emit/names.h"
#include "moves/schedule_file.h"
#include "support/text.h"

namespace dojo {
namespace {

search::Problem problem_for(const Source& source, const Options& options) {
  search::Problem problem{read_kernel(source, options), target_for(options), options.typical};
  problem.venue = venue_of(problem.target);
  require_real_times(problem.venue, "tune " + problem.program.name);
  problem.sizes = complete_sizes(problem.program, options.typical);
  problem.seed = options.seed;
  const Work work = count_work(problem.program, problem.sizes);
  if (work.bytes_read + work.bytes_written > static_cast<double>(physical_memory_bytes()) / 2) {
    fail("cannot tune {}: its arrays would take over half of this machine's memory",
         problem.program.name);
  }
  return problem;
}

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
                   const std::function<bool()>& is_interrupted) {
  search::Settings settings = search_settings(options, target_for(options), is_interrupted);
  const search::Problem problem = problem_for(source, options);
  const Task task = task_of(source, options);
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

Tuning tune(const Source& source, const Options& options, Progress progress,
            const std::function<bool()>& is_interrupted) {
  if (!std::isfinite(options.budget) || options.budget <= 0) {
    fail("the budget must be a positive number of seconds, and is {}", options.budget);
  }
  searcher_for(options);
  const auto tune_any = is_model(source, options) ? tune_model : tune_kernel;
  Tuning tuning = tune_any(source, options, progress, is_interrupted);
  std::ranges::copy(warnings_of(tuning, options),
                    std::back_inserter(tuning.built.artifacts.warnings));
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
