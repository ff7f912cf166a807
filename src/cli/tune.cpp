#include "cli/tune.h"

#include "driver/tune/tune.h"

#include <csignal>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/report.h"
#include "driver/build/library_files.h"
#include "driver/build/plan_source.h"
#include "driver/cluster/follow.h"
#include "driver/cluster/lead.h"
#include "driver/tune/strategy.h"
#include "frontend/notation/source.h"
#include "support/text.h"

namespace dojo::cli {
namespace {

volatile std::sig_atomic_t was_signalled = 0;
Stopwatch since_signal;

/// The first signal asks the search to end. The second ends the process, as it would have.
void note_signal(int signal) {
  // `timeout` signals both the process and its group, which is one request.
  constexpr double kEchoSeconds = 0.05;
  if (was_signalled == 0) {
    since_signal = {};
    was_signalled = 1;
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

void tell_of_policy(const std::string& name, const Options& options) {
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

Options with_a_budget(Options options) {
  if (options.budget == 0) options.budget = kDefaultBudget;
  return options;
}

Source source_to_tune(const Invocation& invocation, const Options& options) {
  Source source = read_source(invocation.files.front());
  // A place that cannot be written should not come to light only after the search.
  if (!is_model(source, options)) read_kernel(source, options);
  if (invocation.directory.empty()) return source;
  require_room_for_library(source, options, invocation.directory, invocation.force);
  make_directories(invocation.directory);
  return source;
}

void conclude(const cluster::JointTuning& joint, const Invocation& invocation,
              const Options& options) {
  const Tuning& tuning = joint.tuning;
  std::vector<std::filesystem::path> files;
  if (!invocation.directory.empty())
    files = write_library(tuning.built, invocation.directory, invocation.force);
  if (invocation.json) {
    print_tune_json(joint, options, files);
    return;
  }
  print_result(tuning);
  print_files(tuning.built, files);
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
  return [] { return was_signalled != 0; };
}

void release_signals() {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

Tuning search_and_tell(const Source& source, const Options& options) {
  Tuning tuning = tune(source, options, Progress::Always, catch_signals());
  if (options.search == "agent") tell_of_policy(tuning.built.name, options);
  tell_of_search(tuning);
  if (options.start == "plain" && !is_model(source, options)) tell_of_plain_start(tuning);
  tell_of_build(tuning.built, tuning.report.phases.at("build"));
  return tuning;
}

void tune_command(const Invocation& invocation) {
  const Options options = with_a_budget(invocation.options);
  conclude({search_and_tell(source_to_tune(invocation, options), options)}, invocation, options);
}

void tune_among_ranks_command(const Invocation& invocation) {
  Options options = with_a_budget(invocation.options);
  cluster::World world;
  const std::function<bool()> is_interrupted = catch_signals();
  const cluster::Order order = cluster::order_of(invocation.files.front(), invocation.directory,
                                                 options, invocation.constant_files);
  if (world.rank() != 0) {
    const std::string fault = cluster::follow(world.channel(), options, order, is_interrupted);
    world.leave();
    if (!fault.empty()) throw Error(fault);
    return;
  }
  std::vector<Array> constants;
  const auto prepare = [&] {
    constants = read_constants(invocation, options);
    return source_to_tune(invocation, options);
  };
  const cluster::JointTuning joint = cluster::lead(world, options, order, prepare, is_interrupted);
  tell_of_ranks(joint.ranks);
  tell_of_search(joint.tuning);
  tell_of_build(joint.tuning.built, joint.tuning.report.phases.at("build"));
  conclude(joint, invocation, options);
  std::fflush(stdout);
}

}  // namespace dojo::cli
