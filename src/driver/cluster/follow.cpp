#include "driver/cluster/follow.h"

#include <array>
#include <fstream>

#include "driver/build/pipeline.h"
#include "driver/build/plan_source.h"
#include "driver/build/verify.h"
#include "driver/cluster/protocol.h"
#include "driver/tune/tune.h"
#include "driver/tune/workload.h"
#include "frontend/notation/read.h"
#include "support/cores.h"
#include "support/version.h"

namespace dojo::cluster {
namespace {

/// Not an Error, which a search would take for a candidate's fault.
struct CoordinatorLost : std::runtime_error {
  CoordinatorLost() : std::runtime_error("the coordinator, rank 0, has gone") {}
};

class Line {
 public:
  explicit Line(Channel& channel) : channel_(channel) {}

  void say(const Request& request) { channel_.send({0, encode(request)}); }

  /// The next reply but any grant of an earlier ticket. Nothing if `stop` comes first.
  std::optional<Reply> listen(const search::Stop& stop = [] { return false; }) {
    constexpr double kNap = 0.05;
    for (;; Channel::wait_for_any({&channel_}, kNap)) {
      while (const std::optional<Packet> packet = channel_.receive()) {
        Reply reply = decode_reply(packet->bytes);
        const Grant* grant = std::get_if<Grant>(&reply);
        if (grant == nullptr || grant->ticket == awaited_) return reply;
      }
      if (channel_.is_closed()) throw CoordinatorLost();
      if (stop()) return std::nullopt;
    }
  }

  search::Turn take_turn(search::MachineUse use, const search::Stop& stop) {
    say(AskTurn{use, awaited_ = ++tickets_});
    search::Turn turn(this, [](Line* line) { line->say(EndTurn{}); });
    listen(stop);
    awaited_ = 0;
    return turn;
  }

 private:
  Channel& channel_;
  std::int64_t tickets_ = 0;
  std::int64_t awaited_ = 0;
};

class RemoteBackend final : public search::SearchBackend {
 public:
  RemoteBackend(Line& line, const Assignment& assignment)
      : line_(line), assignment_(assignment), best_(assignment.best) {}

  std::vector<Measurement> history(std::size_t /*leaders*/) override { return assignment_.history; }
  std::vector<Choices> near(std::size_t /*most*/) override { return assignment_.near; }
  std::optional<Measurement> best() override { return best_; }
  void add(const Measurement& measurement) override { line_.say(Result{measurement}); }
  void set_best(const Measurement& measurement) override { report_race(measurement); }
  void report_race(const Measurement& measurement) override { line_.say(Vote{measurement}); }

  search::Claims claim(const std::vector<std::string>& programs) override {
    line_.say(Claim{programs});
    Answer answer = std::get<Answer>(*line_.listen());
    if (answer.best) best_ = std::move(answer.best);
    return answer.claims;
  }

  /// It waits for as long as it takes, so that no two ranks time at once.
  search::Turn take_turn(search::MachineUse use, double /*patience_seconds*/,
                         const search::Stop& stop) override {
    return assignment_.shares_host ? line_.take_turn(use, stop) : nullptr;
  }

 private:
  Line& line_;
  const Assignment& assignment_;
  std::optional<Measurement> best_;
};

/// Sets `target`, unless this rank has an excuse.
Hello hello_for(const Options& options, Target& target) {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  Hello hello{source_fingerprint(), name.data(), name.data(), usable_cores()};
  // Containers on one machine have names of their own, but share its kernel.
  std::ifstream("/proc/sys/kernel/random/boot_id") >> hello.host_identity;
  try {
    check_search_options(search_options(options));
    target = targets_of(options).picked();
    const Task task = task_for({}, {}, {}, target);
    const Executor executor = executor_of(task.target);
    require_real_times(executor, "search");
    find_compiler(task.target);
    hello.platform = store::platform_of(task);
    if (!executor.runner.empty()) hello.host_identity = executor.runner;
  } catch (const Error& error) {
    hello.excuse = error.what();
  }
  return hello;
}

Ready carry_out(const Assignment& assignment, Line& line, const Options& options,
                const Target& target, const std::function<bool()>& is_interrupted) {
  const Task task = task_for(read_program(assignment.kernel, "<kernel>"), assignment.fixed,
                             assignment.typical, target);
  search::Settings settings = search_settings(search_options(options), is_interrupted);
  settings.budget_seconds = assignment.seconds;
  settings.accept = [&](const Schedule& schedule) { check_alone(task, schedule, options.seed); };
  const search::Problem problem =
      problem_of({task, assignment.timed, assignment.has_cold_constants}, assignment.seed);
  RemoteBackend backend(line, assignment);
  const search::Report report = search::run_search(problem, backend, settings);
  using enum search::Ending;
  const bool is_fruitless = report.ending == Failed || report.ending == Interrupted ||
                            (report.ending == Exhausted && report.speeds.empty());
  return {is_fruitless, report.phases.at("wait"), report.warnings};
}

}  // namespace

std::string follow(Channel& channel, const Options& options, const Order& order,
                   const std::function<bool()>& is_interrupted) {
  Line line(channel);
  Target target;
  Hello hello = hello_for(options, target);
  hello.order = order;
  line.say(hello);
  while (true) {
    const Reply reply = *line.listen();
    if (const auto* dismissal = std::get_if<Dismissal>(&reply)) return dismissal->fault;
    try {
      line.say(carry_out(std::get<Assignment>(reply), line, options, target, is_interrupted));
    } catch (const Error& error) {
      line.say(Ready{.is_fruitless = true,
                     .warnings = {fmt::format("a search failed: {}", error.what())}});
    }
  }
}

}  // namespace dojo::cluster
