#include "cli/tune.h"

#include "driver/tune/tune.h"

#include <csignal>

#include <atomic>
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/language.h"
#include "cli/report.h"
#include "driver/build/library_files.h"
#include "driver/build/plan_source.h"
#include "driver/cluster/follow.h"
#include "driver/cluster/lead.h"
#include "driver/tune/strategy.h"
#include "frontend/notation/source.h"
#include "support/launcher.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

constexpr double kDefaultBudget = 30;

std::atomic<bool> was_signalled = false;
Stopwatch since_signal;

/// The first signal asks the search to end. The second ends the process, as it would have.
void note_signal(int signal) {
  // `timeout` signals both the process and its group, which is one request.
  constexpr double kEchoSeconds = 0.05;
  if (!was_signalled) {
    since_signal = {};
    was_signalled = true;
  } else if (since_signal.seconds() > kEchoSeconds) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void tell_of_search(const Tuning& tuning) {
  constexpr std::size_t kMostFaultsShown = 10;
  const search::Report& report = tuning.report;
  const std::string& name = tuning.built.name;
  std::string line = fmt::format("{}: timed {} candidate{} in {}", name, report.timed,
                                 report.timed == 1 ? "" : "s", duration_text(report.seconds));
  if (!report.faults.empty()) line += fmt::format("; {} failed", report.faults.size());
  if (report.recalled > 0) line += fmt::format("; {} were known", report.recalled);
  if (report.ending == search::Ending::Exhausted) line += "; none is left to try";
  if (report.ending == search::Ending::Interrupted) line += "; interrupted";
  if (report.ending == search::Ending::Failed) line += "; gave up";
  fmt::print(stderr, "{}\n", line);
  for (std::size_t index = 0; index < std::min(report.faults.size(), kMostFaultsShown); ++index) {
    const std::string& fault = report.faults[index].fault;
    fmt::print(stderr, "  a candidate failed: {}\n", fault.substr(0, fault.find('\n')));
  }
}

void tell_of_policy(const std::string& name, const SearchOptions& options) {
  const std::optional<std::filesystem::path> policy = policy_file_for(options);
  fmt::print(stderr, "{}: the agent started {}\n", name,
             policy ? "from the policy " + policy->string() : "afresh, with no policy");
}

/// The result says nothing of a search that stayed behind the expert.
void tell_of_plain_start(const Tuning& tuning) {
  const std::vector<double>& speeds = tuning.report.speeds;
  if (speeds.empty()) return;
  fmt::print(stderr, "{}: the search went from {:.2f} to {:.2f} times the expert's speed\n",
             tuning.built.name, speeds.front(), std::ranges::max(speeds));
}

void print_result(const Tuning& tuning) {
  const std::optional<Measurement>& best = tuning.report.best;
  if (!best) return;
  const std::string start =
      fmt::format("{}: {} a call", tuning.built.name, duration_text(best->seconds));
  if (tuning.report.expert_stands) {
    fmt::print("{}; nothing beat the expert's schedule\n", start);
    return;
  }
  fmt::print("{}, {:.2f} times the speed of the expert's {}\n", start,
             best->expert_seconds / best->seconds, duration_text(best->expert_seconds));
}

/// A line for each kind of processor.
void tell_of_ranks(std::vector<cluster::RankAccount> ranks) {
  std::erase_if(ranks,
                [](const cluster::RankAccount& rank) { return rank.platform.target.empty(); });
  while (!ranks.empty()) {
    const store::Platform platform = ranks.front().platform;
    Names hosts;
    std::int64_t timed = 0;
    std::size_t searchers = 0;
    const std::size_t count = std::erase_if(ranks, [&](const cluster::RankAccount& rank) {
      if (rank.platform != platform) return false;
      hosts.insert(rank.host);
      timed += rank.timed;
      searchers += rank.busy_seconds > 0 ? 1 : 0;
      return true;
    });
    fmt::print(stderr, "{} of {} on {} timed {} for {} with {}: {}\n", searchers,
               notation::counted(count, "rank"), notation::counted(hosts.size(), "host"),
               notation::counted(timed, "candidate"), platform.target,
               notation::counted(platform.threads, "thread"), printable(platform.processor));
  }
}

Source ready_to_tune(Source source, const BuildOptions& options, const Invocation& invocation,
                     const TuneFlags& flags) {
  // A place that cannot be written should not come to light only after the search.
  if (!is_model(source, options)) read_kernel(source, options);
  if (flags.directory.empty()) return source;
  require_room_for_library(source, options, flags.directory, invocation.force);
  make_directories(flags.directory);
  return source;
}

void conclude(const cluster::JointTuning& joint, const Invocation& invocation,
              const TuneFlags& flags, const SearchOptions& searching) {
  const Tuning& tuning = joint.tuning;
  std::vector<std::filesystem::path> files;
  if (!flags.directory.empty())
    files = write_library(tuning.built, flags.directory, invocation.force);
  if (invocation.json) {
    print_tune_json(joint, searching, files);
    return;
  }
  print_result(tuning);
  print_files(tuning.built, files);
}

/// Only the first rank need have the files.
void tune_among_ranks(const Invocation& invocation, const TuneFlags& flags,
                      const SearchOptions& searching) {
  if (names_language_model(invocation))
    fail("a language model is tuned in one process, not among ranks");
  Options options = invocation.options;
  options.budget = searching.budget;
  cluster::World world;
  const std::function<bool()> is_interrupted = catch_signals();
  const cluster::Order order = cluster::order_of(invocation.files.front(), flags.directory, options,
                                                 invocation.constant_files);
  if (world.rank() != 0) {
    const std::string fault = cluster::follow(world.channel(), options, order, is_interrupted);
    world.leave();
    if (!fault.empty()) throw Error(fault);
    return;
  }
  std::vector<Array> constants;
  const auto prepare = [&] {
    constants = read_constants(invocation, options);
    return ready_to_tune(read_source(invocation.files.front()), build_options(options), invocation,
                         flags);
  };
  const cluster::JointTuning joint = cluster::lead(world, options, order, prepare, is_interrupted);
  tell_of_ranks(joint.ranks);
  tell_of_search(joint.tuning);
  tell_of_build(joint.tuning.built, joint.tuning.report.phases.at("build"));
  conclude(joint, invocation, flags, searching);
  std::fflush(stdout);
}

}  // namespace

std::function<bool()> catch_signals() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaddset(&action.sa_mask, SIGINT);
  sigaddset(&action.sa_mask, SIGTERM);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  return [] { return was_signalled.load(); };
}

void release_signals() {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

SearchOptions with_a_budget(SearchOptions searching) {
  if (searching.budget == 0) searching.budget = kDefaultBudget;
  return searching;
}

Tuning search_and_tell(const Source& source, const BuildOptions& options,
                       const SearchOptions& searching) {
  Tuning tuning = tune(source, options, searching, Progress::Always, catch_signals());
  if (searching.method == "agent") tell_of_policy(tuning.built.name, searching);
  tell_of_search(tuning);
  if (searching.start == "plain" && !is_model(source, options)) tell_of_plain_start(tuning);
  tell_of_build(tuning.built, tuning.report.phases.at("build"));
  return tuning;
}

void tune_command(const Invocation& invocation, const TuneFlags& flags) {
  const SearchOptions searching = with_a_budget(search_options(invocation.options));
  if (is_launched_among_ranks()) return tune_among_ranks(invocation, flags, searching);
  const auto [given, options] = read_buildable(invocation, !flags.directory.empty());
  const Source source = ready_to_tune(given, options, invocation, flags);
  conclude({search_and_tell(source, options, searching)}, invocation, flags, searching);
}

}  // namespace dojo::cli
