#include "tune/search/heat.h"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "backend/run/staged.h"
#include "tune/search/candidate_compiler.h"

namespace dojo::search {
namespace {

constexpr std::size_t kGibibyte = std::size_t{1} << 30U;

std::shared_ptr<Pulse> shared_pulse() {
  void* const memory =
      mmap(nullptr, sizeof(Pulse), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail("not enough memory to time candidates");
  return {new (memory) Pulse, [](Pulse* pulse) { munmap(pulse, sizeof(Pulse)); }};
}

/// For the outputs, a workspace and the stacks of threads.
std::size_t memory_for(const Heat& heat) {
  constexpr std::size_t kBytesPerThread = std::size_t{64} << 20U;
  const std::size_t threads = std::thread::hardware_concurrency() + heat.problem.target.threads;
  return heat.fixture.bytes() + (physical_memory_bytes() / 2) + (threads * kBytesPerThread);
}

void run_child(const Heat& heat, const HeatPlan& plan, Pulse& pulse, const Worker::Send& send) {
  try {
    // The check's child can say which array a crash was in, and gets its own OpenMP threads.
    check::run_in_child([&](const check::Watch& watch) {
      // Ctrl-C is for the tuner to answer.
      std::signal(SIGINT, SIG_IGN);
      std::signal(SIGTERM, SIG_IGN);
      Track track(heat, watch, send, pulse);
      if (track.admit(0)) plan.run(track);
      return std::string();
    });
    send({"done"});
  } catch (const std::exception& error) {
    constexpr std::string_view kHeading = "check failed: ";
    std::string cause = error.what();
    send({"died", cause.substr(cause.starts_with(kHeading) ? kHeading.size() : 0)});
  }
}

void take_news(const Heat& heat, const HeatPlan& plan, const Worker::Message& message) {
  const std::size_t entrant = std::stoul(message[1]);
  if (message[0] == "fault") {
    heat.entrants.at(entrant)->reject(static_cast<Fate>(std::stoi(message[2])), message[3]);
    return;
  }
  std::vector<double> numbers(message[2].size() / sizeof(double));
  std::memcpy(numbers.data(), message[2].data(), message[2].size());
  plan.hear(entrant, numbers);
}

Fate fate_for(const std::string& cause) {
  if (cause.find("writes to its input") != std::string::npos) return Fate::Wrong;
  const bool wants_memory = cause.find("not enough memory") != std::string::npos ||
                            cause.find("want of memory") != std::string::npos;
  return wants_memory ? Fate::OutOfMemory : Fate::Crashed;
}

}  // namespace

Track::Track(const Heat& heat, const check::Watch& watch, const Worker::Send& send, Pulse& pulse)
    : heat_(heat),
      send_(send),
      pulse_(pulse),
      loader_(heat.problem.executor),
      stand_(heat.fixture, watch),
      libraries_(heat.entrants.size()),
      latest_seconds_(heat.entrants.size()) {}

std::optional<double> Track::admit(std::size_t entrant) {
  enter(entrant);
  const Loaded code = loader_.load(heat_.entrants[entrant]->binary);
  const Library& library = libraries_[entrant].emplace(
      load_program(code, kExportPrefix, heat_.entrants[entrant]->program));
  const std::size_t usual = heat_.fixture.bytes() + stand_.workspace_bytes(*libraries_.front());
  if (const std::size_t bytes = stand_.workspace_bytes(library); bytes > kGibibyte + (4 * usual)) {
    reject(entrant, Fate::OutOfMemory,
           fmt::format("the library needs a workspace of {} MiB", bytes >> 20U));
    return std::nullopt;
  }
  const TestBench::Verdict verdict = stand_.verify(library);
  if (verdict.fault) {
    reject(entrant, Fate::Wrong, *verdict.fault);
    return std::nullopt;
  }
  return latest_seconds_[entrant] = verdict.seconds;
}

double Track::lap(std::size_t entrant) {
  // Long enough that the clock's cost vanishes, short enough that most laps are undisturbed.
  constexpr double kLapSeconds = 250e-6;
  // A shorter call is swayed by what the last entrant left in the caches.
  constexpr double kLongestToWarm = 0.012;
  constexpr double kShortestCall = 1e-9;
  enter(entrant);
  const Library& library = *libraries_[entrant];
  double& seconds = latest_seconds_[entrant];
  auto calls = static_cast<std::int64_t>(std::ceil(kLapSeconds / seconds));
  if (seconds < kLongestToWarm) stand_.time(library, 1 + (calls / 4));
  if (heat_.problem.has_cold_constants && library.evict_prepared()) calls = 1;
  seconds = std::max(stand_.time(library, calls), kShortestCall);
  return seconds;
}

void Track::report(std::size_t entrant, const std::vector<double>& numbers) const {
  const std::string bytes(reinterpret_cast<const char*>(numbers.data()),
                          numbers.size() * sizeof(double));
  send_({"numbers", std::to_string(entrant), bytes});
}

void Track::enter(std::size_t entrant) const {
  pulse_.entrant = entrant;
  ++pulse_.beats;
}

void Track::reject(std::size_t entrant, Fate fate, const std::string& fault) const {
  send_({"fault", std::to_string(entrant), std::to_string(static_cast<int>(fate)), fault});
}

bool run_heat(const Heat& heat, const HeatPlan& plan, const Stop& stop) {
  constexpr double kPatienceWithTrusted = 60;
  const std::shared_ptr<Pulse> pulse = shared_pulse();
  Worker worker([&](const Worker::Send& send) { run_child(heat, plan, *pulse, send); },
                memory_for(heat));
  const auto blame = [&](Fate fate, const std::string& fault) {
    heat.entrants.at(pulse->entrant)->reject(fate, fault);
    return false;
  };
  double silence = 0;
  std::uint64_t beats = 0;
  for (Worker* const watched = &worker; true;) {
    silence += Worker::wait_for_any({&watched, 1});
    while (const std::optional<Worker::Message> message = worker.receive()) {
      if (message->front() == "done") return true;
      if (message->front() == "died") return blame(fate_for(message->at(1)), message->at(1));
      take_news(heat, plan, *message);
    }
    if (worker.has_ended()) return blame(Fate::Crashed, worker.cause_of_death());
    if (stop()) {
      if (!plan.finishes) return true;
      pulse->hurry = true;
    }
    const double patience =
        heat.patience_seconds + (pulse->entrant == 0 ? kPatienceWithTrusted : 0);
    if (const std::uint64_t now = pulse->beats; std::exchange(beats, now) != now) silence = 0;
    if (silence > patience) {
      return blame(Fate::Hung,
                   fmt::format("the library does not return within {:.1f} s", patience));
    }
  }
}

}  // namespace dojo::search
