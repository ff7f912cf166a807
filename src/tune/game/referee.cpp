#include "tune/game/referee.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "backend/lower/lower.h"
#include "backend/run/compile.h"
#include "backend/run/fixture.h"
#include "backend/run/timing.h"
#include "core/analysis/work.h"
#include "core/ir/print.h"
#include "core/moves/move.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/worker.h"

namespace dojo {
namespace {

constexpr double kReferenceSeconds = 1;
constexpr double kCompileSeconds = 60;
/// A program may run for this long, and longer if the plain loops have much to do.
constexpr double kPatienceSeconds = 20;
constexpr double kSlowestOperationRate = 1e8;

/// The shortest of some samples: a disturbance can only lengthen one.
double shortest_time(TestBench& stand, const Library& library, double first_call) {
  constexpr double kSampleSeconds = 200e-6;
  constexpr double kTimingSeconds = 0.1;
  constexpr double kLongCall = 0.5;
  constexpr int kFewestSamples = 3;
  if (first_call > kLongCall) return first_call;
  double shortest = std::numeric_limits<double>::infinity();
  std::int64_t calls = 1;
  const Stopwatch stopwatch;
  for (int samples = 0; samples < kFewestSamples || stopwatch.seconds() < kTimingSeconds;) {
    const double seconds = stand.time(library, calls);
    if (seconds * static_cast<double>(calls) < kSampleSeconds) {
      calls *= 2;
    } else {
      shortest = std::min(shortest, seconds);
      ++samples;
    }
  }
  return shortest;
}

std::string check_and_time(const Fixture& fixture, const Library& library) {
  return check::run_in_child([&](const check::Watch& watch) {
    TestBench stand(fixture, watch);
    const TestBench::Verdict verdict = stand.verify(library);
    if (verdict.fault) fail("check failed: {}", *verdict.fault);
    return fmt::format("{}", shortest_time(stand, library, verdict.seconds));
  });
}

/// What the child is given. It sends `compiled`, and then `seconds` or `fault` with its value.
struct Bout {
  const Program& program;
  const Target& target;
  const Executor& executor;
  const Compiler& compiler;
  const Fixture& fixture;
  /// The parent removes it, even if the child is killed.
  const TemporaryDirectory& scratch;

  void operator()(const Worker::Send& send) const {
    ::setpgid(0, 0);                                // Ctrl-C is for the parent to answer.
    ::setenv("TMPDIR", scratch.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe): one thread.
    try {
      const std::string name = "kernel";
      const CSource source = emit_c(lower(program, target), target, name);
      const Binary binary = compile_c(compiler, source, name, target);
      const Library library(Loader(executor).load(binary.bytes), name, program);
      send({"compiled"});
      send({"seconds", check_and_time(fixture, library)});
    } catch (const std::bad_alloc&) {
      send({"fault", "it needs too much memory"});
    } catch (const std::exception& error) {
      send({"fault", error.what()});
    }
  }
};

Worker::Message last_word(Worker& worker, double patience, const std::function<void()>& poll) {
  bool is_compiled = false;
  for (double waited = 0; waited < (is_compiled ? patience : kCompileSeconds);) {
    waited += Worker::wait_for_any(std::array{&worker});
    poll();
    while (const std::optional<Worker::Message> message = worker.receive()) {
      if (message->front() != "compiled") return *message;
      is_compiled = true;
      waited = 0;
    }
    if (worker.has_ended()) return {"fault", "its process died: " + worker.cause_of_death()};
  }
  if (is_compiled) return {"fault", fmt::format("it runs for more than {:.0f} s", patience)};
  return {"fault", fmt::format("it takes more than {:.0f} s to compile", kCompileSeconds)};
}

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
  fixture_ = std::make_shared<const Fixture>(setup_.source, setup_.timed_sizes, setup_.seed,
                                             kReferenceSeconds);
}

Referee::Outcome Referee::measure(const Program& opened) {
  const Compiler compiler = find_compiler(setup_.target);
  const Executor executor = executor_of(setup_.target);
  if (!fixture_) prepare();
  const TemporaryDirectory scratch;
  Worker worker(Bout{opened, setup_.target, executor, compiler, *fixture_, scratch},
                physical_memory_bytes() / 2);
  const Worker::Message message = last_word(worker, patience_seconds_, setup_.poll);
  if (message[0] == "fault") return {.fault = message[1]};
  Outcome outcome;
  std::from_chars(message[1].data(), message[1].data() + message[1].size(), outcome.seconds);
  return outcome;
}

}  // namespace dojo
