#include "tune/game/referee.h"

#include <algorithm>
#include <limits>

#include "backend/worker/worker.h"
#include "core/analysis/work.h"
#include "core/ir/print.h"
#include "core/moves/move.h"
#include "support/hash.h"

namespace dojo {
namespace {

constexpr double kReferenceSeconds = 1;
constexpr double kCompileSeconds = 60;
/// A program may run for this long, and longer if the plain loops have much to do.
constexpr double kPatienceSeconds = 20;
constexpr double kSlowestOperationRate = 1e8;

constexpr worker::Race kTimeTrial{.seconds = 0.1, .rounds = 3, .longest_call = 0.5};

}  // namespace

double Referee::seconds(const Program& program) {
  const Program opened = open_all(program);
  const std::string key = content_hash(to_text(opened));
  auto known = outcomes_.find(key);
  if (known == outcomes_.end()) known = outcomes_.emplace(key, measure(opened)).first;
  const Outcome& outcome = known->second;
  if (!outcome.fault.empty()) throw Untimed("the program cannot be timed: " + outcome.fault);
  return outcome.seconds;
}

double Referee::seconds_or_never(const Program& program) {
  try {
    return seconds(program);
  } catch (const Untimed&) {
    return std::numeric_limits<double>::infinity();
  }
}

void Referee::prepare() {
  const std::string& name = setup_.source.name;
  require_real_times(executor_of(setup_.target), "time " + name);
  const Work work = count_work(setup_.source, setup_.timed_sizes);
  if (work.bytes_read + work.bytes_written > static_cast<double>(physical_memory_bytes()) / 2) {
    fail("cannot time {}: its arrays need more than half of this machine's memory", name);
  }
  patience_seconds_ = kPatienceSeconds + (work.operations / kSlowestOperationRate);
  worker_ = std::make_shared<worker::Worker>();
}

Referee::Outcome Referee::measure(const Program& opened) {
  const Compiler compiler = find_compiler(setup_.target);
  if (!worker_) prepare();
  const auto finish = [&](const worker::Request& job) {
    worker_->start(job);
    return worker_->finish([&] {
      setup_.poll();
      return false;
    });
  };
  const worker::FixtureJob fixture{setup_.source, setup_.timed_sizes, setup_.seed,
                                   kReferenceSeconds};
  finish(fixture).require_done();

  const Exit compiled =
      finish(worker::CompileJob{opened, setup_.target, compiler, kCompileSeconds});
  if (compiled.ending != Exit::Kind::Done)
    return {.fault = worker::why_not_compiled(compiled, kCompileSeconds)};
  worker::TimeJob job{.fixture = fixture,
                      .executor = executor_of(setup_.target),
                      .threads = setup_.target.threads,
                      .contest = kTimeTrial,
                      .first_patience_seconds = patience_seconds_};
  job.entrants.push_back({opened, worker::decode<worker::Compiled>(compiled.report).binary});
  const worker::Showing showing = worker::showings_in(finish(job), 1).front();
  if (showing.ending == Exit::Kind::Wrong) return {.fault = "check failed: " + showing.fault};
  if (showing.ending != Exit::Kind::Done) return {.fault = showing.fault};
  // A disturbance can only lengthen a lap.
  return {std::ranges::min(showing.laps)};
}

}  // namespace dojo
