#include "backend/worker/heat.h"

#include <algorithm>

#include "backend/run/staged.h"
#include "backend/worker/wire.h"

namespace dojo::worker {
namespace {

class Heat {
 public:
  Heat(const TimeJob& job, const Fixture& fixture, const Watch& watch)
      : job_(job),
        fixture_(fixture),
        watch_(watch),
        loader_(job.executor),
        bench_(fixture, watch),
        libraries_(job.entrants.size()),
        latest_seconds_(job.entrants.size()),
        showings_(job.entrants.size()) {}

  void run() {
    if (!admit(0)) return;
    std::visit([this](const auto& contest) { this->hold(contest); }, job_.contest);
    report();
  }

 private:
  void hold(const Duels& duels) {
    double leader_seconds = duels.leader_seconds;
    for (std::size_t entrant = 1; entrant < showings_.size(); ++entrant) {
      if (!admit(entrant)) continue;
      duel(entrant, leader_seconds);
      leader_seconds = median_of(showings_[entrant].leader_laps);
      report();
    }
  }

  void duel(std::size_t challenger, double leader_seconds) {
    // A first call is cold, but not by this much.
    constexpr double kHopelessRatio = 3;
    constexpr double kColdSeconds = 0.02;
    Laps& own = showings_[challenger].laps;
    Laps& leader = showings_[challenger].leader_laps;
    if (latest_seconds_[challenger] > kColdSeconds + (kHopelessRatio * leader_seconds)) {
      own = {latest_seconds_[challenger]};
      leader = {leader_seconds};
      return;
    }
    for (const Stopwatch stopwatch; !is_settled(own, leader, stopwatch.seconds());) {
      const bool leads = own.size() % 2 == 0;
      if (leads) own.push_back(lap(challenger));
      leader.push_back(lap(0));
      if (!leads) own.push_back(lap(challenger));
    }
  }

  void hold(const Race& race) {
    if (showings_.size() == 1 && latest_seconds_[0] > race.longest_call) {
      showings_[0].laps = {latest_seconds_[0]};
      return;
    }
    const Stopwatch stopwatch;
    std::vector<std::size_t> order{0};
    for (std::size_t entrant = 1; entrant < showings_.size() && !watch_.is_hurried(); ++entrant) {
      if (admit(entrant)) order.push_back(entrant);
    }
    for (std::size_t round = 0; round < race.rounds || stopwatch.seconds() < race.seconds;
         ++round) {
      if (watch_.is_hurried()) break;
      for (const std::size_t entrant : order) {
        showings_[entrant].laps.push_back(lap(entrant));
      }
      // No entrant always follows the same other.
      std::next_permutation(order.begin(), order.end());
      std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(round % order.size()));
    }
  }

  /// Loads and checks an entrant. False if it has a fault.
  bool admit(std::size_t entrant) {
    constexpr std::size_t kGibibyte = std::size_t{1} << 30U;
    enter(entrant);
    const auto& [program, binary] = job_.entrants[entrant];
    const Library& library =
        libraries_[entrant].emplace(load_program(loader_.load(binary), kExportPrefix, program));
    const std::size_t usual = fixture_.bytes() + bench_.workspace_bytes(*libraries_.front());
    if (const std::size_t bytes = bench_.workspace_bytes(library);
        bytes > kGibibyte + (4 * usual)) {
      turn_away(entrant, Exit::Kind::OutOfMemory,
                fmt::format("the library needs a workspace of {} MiB", bytes >> 20U));
      return false;
    }
    const TestBench::Verdict verdict = bench_.verify(library);
    latest_seconds_[entrant] = std::max(verdict.seconds, kShortestCall);
    if (verdict.fault) turn_away(entrant, Exit::Kind::Wrong, *verdict.fault);
    return !verdict.fault;
  }

  /// Seconds for one warm call.
  double lap(std::size_t entrant) {
    // Long enough that the clock's cost vanishes, short enough that most laps are undisturbed.
    constexpr double kLapSeconds = 250e-6;
    // A shorter call is swayed by what the last entrant left in the caches.
    constexpr double kLongestToWarm = 0.012;
    enter(entrant);
    const Library& library = *libraries_[entrant];
    double& seconds = latest_seconds_[entrant];
    auto calls = static_cast<std::int64_t>(std::ceil(kLapSeconds / seconds));
    if (seconds < kLongestToWarm) bench_.time(library, 1 + (calls / 4));
    if (job_.has_cold_constants && library.evict_prepared()) calls = 1;
    seconds = std::max(bench_.time(library, calls), kShortestCall);
    return seconds;
  }

  void enter(std::size_t entrant) const {
    watch_.allow(entrant == 0 ? job_.first_patience_seconds : job_.patience_seconds, entrant);
  }

  void turn_away(std::size_t entrant, Exit::Kind ending, const std::string& fault) {
    showings_[entrant] = {ending, fault};
    report();
  }

  void report() const { watch_.report(encode(showings_)); }

  static constexpr double kShortestCall = 1e-9;

  const TimeJob& job_;
  const Fixture& fixture_;
  const Watch& watch_;
  Loader loader_;
  TestBench bench_;
  std::vector<std::optional<Library>> libraries_;
  std::vector<double> latest_seconds_;
  std::vector<Showing> showings_;
};

}  // namespace

void run_heat(const TimeJob& job, const Fixture& fixture, const Watch& watch) {
  Heat(job, fixture, watch).run();
}

}  // namespace dojo::worker
