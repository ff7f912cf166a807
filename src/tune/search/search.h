// The tuner: finds a faster schedule within a budget, and keeps what it measures in the store.
#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "backend/run/timing.h"
#include "tune/search/backend.h"
#include "tune/search/candidate_compiler.h"
#include "tune/search/searcher.h"

namespace dojo::search {

enum class Ending : std::uint8_t { Budget, Measurements, Exhausted, Interrupted, Failed };

/// How a search stands, or how it ended.
struct Report {
  /// Since the budget began.
  double seconds = 0;
  /// Candidates that this run timed, those that it dropped for having another's C, and those that
  /// earlier runs had tried.
  std::int64_t timed = 0;
  std::int64_t duplicates = 0;
  std::int64_t recalled = 0;
  std::vector<Measurement> faults;
  /// Of each candidate that the search measured, in order, over the expert's. 0 if it failed.
  std::vector<double> speeds;
  /// The best that is confirmed; absent until the expert's code has been timed.
  std::optional<Measurement> best;
  bool expert_stands = true;
  Ending ending = Ending::Budget;
  /// Seconds spent on each of prepare, propose, compile, time, confirm, wait and build.
  std::map<std::string, double> phases;
  std::vector<std::string> warnings;
};

struct Settings {
  double budget_seconds = 0;
  /// Started when the budget began.
  Stopwatch clock;
  SearcherFactory searcher = make_annealer;
  /// The searcher then sees nothing of the expert's, though that still wins unless it is beaten.
  bool starts_plain = false;
  std::size_t most_measurements = SIZE_MAX;
  /// Whether the searcher waits for a server, which is then to blame if it proposes nothing.
  bool has_endpoint = false;
  /// What was good on other machines. These are tried first; one with no schedule gives its
  /// choices.
  std::vector<Measurement> hints;
  StandInEmitter stand_in_emitter;
  /// Shared with other tuners; empty for none.
  std::filesystem::path lock_file;
  /// Builds the winner and gives it the full check. If it throws an Error, the next is tried.
  std::function<void(const Schedule&)> accept;
  /// These two may be left empty. They are called often, on the calling thread. What they throw
  /// ends the search at once.
  std::function<bool()> is_interrupted;
  std::function<void(const Report&)> show;
};

/// `accept` is not called if the budget is too short to time anything. Fails if the expert's code
/// cannot be built.
Report run_search(const Problem& problem, SearchBackend& backend, const Settings& settings);
/// With this machine's store, and its lock file.
Report run_search(const Problem& problem, const Task& task, Store& store, const Settings& settings);

}  // namespace dojo::search
