// One child process in which compiled candidates are checked and timed, and the watch kept on it.
#pragma once

#include <atomic>
#include <optional>

#include "backend/run/fixture.h"
#include "support/worker.h"
#include "tune/search/candidate.h"

namespace dojo::search {

/// Memory that parent and child share, so that no message wakes the parent during a timing.
struct Pulse {
  /// Whose code ran last.
  std::atomic<std::size_t> entrant = 0;
  std::atomic<std::uint64_t> beats = 0;
  /// The parent asks the child to finish.
  std::atomic<bool> hurry = false;
};

struct Heat {
  const Problem& problem;
  const Fixture& fixture;
  /// The first is trusted, and admitted before anything else is done.
  Batch entrants;
  /// Any other counts as hung once a call and its check take this long.
  double patience_seconds = 0;
};

/// The child's side of a heat.
class Track {
 public:
  Track(const Heat& heat, const check::Watch& watch, const Worker::Send& send, Pulse& pulse);

  /// Loads and checks an entrant. Returns the seconds of its first call, or else tells the parent
  /// of its fault.
  std::optional<double> admit(std::size_t entrant);
  /// Seconds for one warm call.
  double lap(std::size_t entrant);
  void report(std::size_t entrant, const std::vector<double>& numbers) const;
  bool is_hurried() const { return pulse_.hurry; }

 private:
  void enter(std::size_t entrant) const;
  void reject(std::size_t entrant, Fate fate, const std::string& fault) const;

  const Heat& heat_;
  const Worker::Send& send_;
  Pulse& pulse_;
  Loader loader_;
  TestBench stand_;
  std::vector<std::optional<Library>> libraries_;
  std::vector<double> latest_seconds_;
};

struct HeatPlan {
  /// Runs in the child.
  std::function<void(Track&)> run;
  /// Runs in the parent, with what the child reports.
  std::function<void(std::size_t entrant, const std::vector<double>& numbers)> hear;
  /// What the parent does when told to stop: ask the child to finish, or else end it.
  bool finishes = false;
};

/// An entrant that is wrong gets a fault. So does one that crashes or hangs, and then the heat ends
/// early, and this returns false.
bool run_heat(const Heat& heat, const HeatPlan& plan, const Stop& stop);

}  // namespace dojo::search
