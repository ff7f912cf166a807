#include "tune/search/search.h"

#include <algorithm>
#include <set>

#include "support/cores.h"
#include "tune/search/candidate_timer.h"
#include "tune/search/standings.h"
#include "tune/search/warm_start.h"

namespace dojo::search {
namespace {

/// More would keep the cores busier, but the searcher would hear of results later.
constexpr std::size_t kBatchPerCore = 3;
constexpr std::size_t kLargestBatch = 48;
constexpr std::size_t kRecalledInFull = 500;
constexpr std::size_t kNearShapes = 3;
constexpr std::size_t kPlayoffEntrants = 2;
constexpr std::size_t kPlayoffRounds = 5;
constexpr double kPlayoffSeconds = 0.08;
constexpr std::size_t kFinalEntrants = 3;
constexpr std::size_t kFinalRounds = 7;
constexpr double kShortFinalSeconds = 0.3;
constexpr double kLongestFinalSeconds = 15;
/// For a schedule that has compiled before.
constexpr double kLongestCompileSeconds = 120;

/// Adds the time until it goes to a total.
class PhaseTimer {
 public:
  explicit PhaseTimer(double& total) : total_(total) {}
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;
  ~PhaseTimer() { total_ += stopwatch_.seconds(); }

 private:
  double& total_;
  Stopwatch stopwatch_;
};

class Search {
 public:
  Search(const Problem& problem, SearchBackend& backend, const Settings& settings)
      : problem_(problem),
        backend_(backend),
        settings_(settings),
        budget_(settings.budget_seconds),
        planner_(problem),
        compiler_(problem, settings.stand_in_emitter),
        standings_(planner_.plan({})) {
    for (const char* name : {"prepare", "propose", "compile", "time", "confirm", "wait", "build"}) {
      report_.phases[name] = 0;
    }
  }

  Report run() {
    if (prepare() && open()) {
      explore();
      publish_winner(final_race());
    }
    if (expert().has_fault())
      give_up("the expert's code could not be timed: " + expert().record.fault);
    if (is_interrupted_) report_.ending = Ending::Interrupted;
    report_.seconds = now();
    return report_;
  }

 private:
  /// Makes the inputs while the expert's code is compiled and checked, which shows how much of the
  /// budget the winner's build will need.
  bool prepare() {
    constexpr double kLongestReference = 1.5;
    const Turn turn = take_turn(MachineUse::Compile, until(budget_ / 4));
    const PhaseTimer timer = phase("prepare");
    timer_.emplace(problem_, std::clamp(budget_ / 20, 0.1, kLongestReference));
    check_seconds_ = compiler_.prove_expert(expert(), until(budget_ / 2));
    if (const std::optional<std::string> fault = timer_->await_inputs()) {
      expert().reject(Fate::Wrong, *fault);
      return false;
    }
    return !expert().binary.empty() && !until(budget_ - build_seconds())();
  }

  /// Times the expert, and with it the best that earlier runs found.
  bool open() {
    const std::vector<Measurement>& history = history_ = backend_.history(kRecalledInFull);
    for (const Measurement& record : history) {
      planner_.note(record);
      earlier_seconds_ = std::max(earlier_seconds_, record.search_seconds);
    }
    report_.recalled = std::ssize(history);
    const Stop stop = until(budget_ - build_seconds());
    Batch entrants{standings_.expert()};
    const Batch proven = enter_stored_best(entrants, stop);
    enter(unconfirmed_leaders(history, judged_), entrants, stop);
    if (stop()) return false;
    const double seconds = kPlayoffSeconds * static_cast<double>(entrants.size());
    const std::size_t rounds = entrants.size() == 1 ? 3 : kPlayoffRounds;
    const std::vector<Laps> laps = race(entrants, seconds, rounds, stop);
    if (laps.front().empty()) return false;
    standings_.after_final(entrants, laps, proven);
    report_race(entrants);

    if (planner_.claim(expert())) record(standings_.expert());
    planner_.note(expert().record);
    for (const CandidatePtr& entrant : entrants) {
      compiler_.note(*entrant);
    }
    publish(standings_.leader());
    if (settings_.starts_plain) return start_plain();
    searcher_ =
        settings_.searcher({problem_, planner_, standings_.expert(), history, problem_.seed});
    searcher_->learn(entrants, standings_.leader());
    return true;
  }

  bool start_plain() {
    const CandidatePtr root = planner_.plan({.schedule = Schedule{}, .extra = {{"open"}}});
    root->decisions.clear();
    planner_.claim(*root);
    try_batch({root});
    if (root->has_fault()) give_up("the plain program could not be timed: " + root->record.fault);
    if (!root->is_timed()) return true;
    // A twin of known code is not recorded, but every move that is learnt starts from this one.
    if (root->binary.empty()) backend_.add(root->record);
    own_leader_ = root;
    searcher_ = settings_.searcher({problem_, planner_, root, history_, problem_.seed});
    return true;
  }

  void give_up(const std::string& cause) {
    report_.ending = Ending::Failed;
    report_.warnings.push_back("the search ended early, as " + cause);
  }

  void explore() {
    const std::size_t full = std::min(kBatchPerCore * usable_cores(), kLargestBatch);
    Batch batch = settings_.starts_plain ? Batch{} : first_batch();
    while (searcher_ && !expert().has_fault() && !until(search_end())()) {
      const double start = now();
      const double affordable = (search_end() - start) / seconds_per_candidate_;
      if (affordable < 1) return;
      const std::size_t allowed =
          std::min(full, settings_.most_measurements - report_.speeds.size());
      if (allowed == 0) {
        report_.ending = Ending::Measurements;
        return;
      }
      const auto count =
          static_cast<std::size_t>(std::min(affordable, static_cast<double>(allowed)));
      batch.resize(std::min(batch.size(), allowed));
      if (!propose(count, batch)) {
        warn_of_slow_endpoint(now() - start);
        return;
      }
      const auto proposed = static_cast<double>(batch.size());
      if (!keep_unclaimed(batch)) return;
      try_batch(batch);
      meet_rival();
      searcher_->learn(batch, leader_for_searcher(batch));
      seconds_per_candidate_ = (now() - start) / proposed;
      batch.clear();
    }
  }

  /// Drops what other searches have taken. False if they have together measured enough.
  bool keep_unclaimed(Batch& batch) {
    const PhaseTimer timer = phase("wait");
    std::vector<std::string> programs;
    for (const CandidatePtr& candidate : batch) {
      programs.push_back(candidate->record.program);
    }
    const Claims claims = backend_.claim(programs);
    for (const Measurement& record : claims.news) {
      planner_.note(record);
    }
    report_.duplicates += std::ssize(claims.refused);
    std::erase_if(batch, [&](const CandidatePtr& candidate) {
      return claims.refused.contains(candidate->record.program);
    });
    if (claims.is_over) report_.ending = Ending::Measurements;
    return !claims.is_over;
  }

  /// If another search has done better, its best may become this one's leader.
  void meet_rival() {
    constexpr double kLeastLead = 0.01;
    const std::optional<Measurement> best = backend_.best();
    if (!best || loss_of(*best) > leader().loss() - kLeastLead) return;
    const Stop stop = until(search_end());
    Batch entrants{standings_.leader()};
    if (enter_stored_best(entrants, stop).empty()) return;
    standings_.after_playoff(entrants, race(entrants, 2 * kPlayoffSeconds, kPlayoffRounds, stop));
    standings_.add(entrants.back());
    report_race(entrants);
    publish(standings_.leader());
  }

  void report_race(const Batch& raced) {
    for (const CandidatePtr& candidate : raced) {
      if (candidate->is_timed()) backend_.report_race(candidate->record);
    }
  }

  void warn_of_slow_endpoint(double waited) {
    const bool ran_out = report_.ending == Ending::Budget && !is_interrupted_;
    const bool is_to_blame = waited >= budget_ / 3 || report_.speeds.empty();
    if (!settings_.has_endpoint || !ran_out || !is_to_blame) return;
    report_.warnings.push_back(fmt::format(
        "the search waited its last {:.1f} s for the endpoint, which is stuck or needs a longer "
        "budget",
        waited));
  }

  /// Fills the batch up to `count`. False if it is empty.
  bool propose(std::size_t count, Batch& batch) {
    const Stop stop = until(search_end());
    const Turn turn = take_turn(MachineUse::Compile, stop);
    const PhaseTimer timer = phase("propose");
    const double share = static_cast<double>(report_.speeds.size()) /
                         static_cast<double>(settings_.most_measurements);
    try {
      if (batch.size() < count) {
        const Batch more =
            searcher_->propose(count - batch.size(), std::max(now() / search_end(), share), stop);
        batch.insert(batch.end(), more.begin(), more.end());
      }
    } catch (const Error& error) {
      if (is_in_callback_) throw;
      give_up(error.what());
      return false;
    }
    if (batch.empty() && !stop()) report_.ending = Ending::Exhausted;
    return !batch.empty();
  }

  void try_batch(const Batch& batch) {
    constexpr double kLeastPatience = 3;
    const double slowest = std::max(expert().compile_seconds, leader().compile_seconds);
    // What is compiled at the last moment could not be timed.
    const double timing = 0.25 * (search_end() - now());
    compile(batch, std::max({kLeastPatience, 4 * slowest, budget_ / 20}),
            until(search_end() - std::min(timing, budget_ / 30)));
    time(without_twins(batch));

    Batch timed;
    for (const CandidatePtr& candidate : batch) {
      if (candidate->has_fault()) {
        report_.speeds.push_back(0);
        record(candidate);
      } else if (candidate->is_timed() && !candidate->binary.empty()) {
        report_.speeds.push_back(std::exp(-candidate->loss()));
        standings_.add(candidate);
        timed.push_back(candidate);
      } else if (candidate->is_timed()) {
        ++report_.duplicates;
      }
    }
    playoff();
    // Only now, so that the store gets the second timing of any whose first was lucky.
    for (const CandidatePtr& candidate : timed) {
      if (!candidate->has_fault()) record(candidate);
    }
    for (const CandidatePtr& candidate : batch) {
      planner_.note(candidate->record);
      compiler_.note(*candidate);
    }
  }

  CandidatePtr leader_for_searcher(const Batch& tried) {
    if (!own_leader_) return standings_.leader();
    for (const CandidatePtr& candidate : tried) {
      if (candidate->is_timed() &&
          (!own_leader_->is_timed() || candidate->loss() < own_leader_->loss()))
        own_leader_ = candidate;
    }
    return own_leader_;
  }

  /// Those that were compiled. Different C may come to the same machine code, which is timed once.
  Batch without_twins(const Batch& batch) {
    std::set<std::string_view> binaries;
    Batch distinct;
    for (const CandidatePtr& candidate : batch) {
      if (candidate->binary.empty()) continue;
      if (candidate->binary == leader().binary) {
        candidate->binary.clear();
        place(*candidate, 0, leader(), leader().record.seconds);
      } else if (binaries.insert(candidate->binary).second) {
        distinct.push_back(candidate);
      } else {
        ++report_.duplicates;
      }
    }
    return distinct;
  }

  void time(const Batch& challengers) {
    if (challengers.empty()) return;
    const Stop stop = until(search_end());
    const Turn turn = take_turn(MachineUse::Time, stop);
    const PhaseTimer timer = phase("time");
    const CandidatePtr incumbent = standings_.leader();
    timer_->challenge(incumbent, challengers, stop);
    record_new_faults({incumbent});
  }

  /// Gives those that seem to beat the leader a race against it.
  void playoff() {
    constexpr double kLeastLead = 0.008;
    Batch entrants = standings_.contenders(kPlayoffEntrants, -kLeastLead);
    const Stop stop = until(search_end());
    if (entrants.empty() || stop()) return;
    entrants.insert(entrants.begin(), standings_.leader());
    const double seconds = kPlayoffSeconds * static_cast<double>(entrants.size());
    standings_.after_playoff(entrants, race(entrants, seconds, kPlayoffRounds, stop));
    publish(standings_.leader());
  }

  /// Returns the candidates to build, in order.
  Batch final_race() {
    constexpr double kMargin = 0.03;
    const bool was_interrupted = is_interrupted();
    const bool is_short = was_interrupted || report_.ending != Ending::Budget;
    const Stop stop = [&] {
      const bool is_newly_interrupted = is_interrupted() && !was_interrupted;
      return is_newly_interrupted || now() > (1.02 * budget_) - build_seconds();
    };
    Batch entrants = standings_.contenders(is_short ? 1 : kFinalEntrants, kMargin);
    if (standings_.leader() != standings_.expert()) entrants.push_back(standings_.leader());
    entrants.insert(entrants.begin(), standings_.expert());
    // Another tuner may have stored a better one meanwhile.
    Batch proven = enter_stored_best(entrants, stop);
    proven.push_back(standings_.leader());
    std::vector<Laps> laps(entrants.size());
    if (entrants.size() > 1 && !stop()) {
      const double left = std::min(budget_ - build_seconds() - now(), kLongestFinalSeconds);
      const double seconds = is_short ? std::min(left, kShortFinalSeconds) : left;
      laps = race(entrants, seconds, is_short ? kPlayoffRounds : kFinalRounds, stop);
    }
    Batch ranking = standings_.after_final(entrants, laps, proven);
    if (!laps.front().empty()) report_race(entrants);
    return ranking;
  }

  void publish_winner(const Batch& ranking) {
    // At once, so that a second Ctrl-C during the build loses nothing.
    publish(ranking.front());
    const Turn turn = take_turn(MachineUse::Compile, until(budget_ - build_seconds()));
    const PhaseTimer timer = phase("build");
    Batch failed;
    for (const CandidatePtr& candidate : ranking) {
      const std::optional<std::string> fault = fault_in_build(*candidate);
      if (!fault) {
        record_new_faults(failed);
        publish(candidate);
        return;
      }
      // Then the others may have failed through no fault of their own.
      if (candidate == standings_.expert()) throw Error(*fault);
      candidate->reject(Fate::Wrong, *fault);
      failed.push_back(candidate);
    }
  }

  std::optional<std::string> fault_in_build(const Candidate& candidate) {
    try {
      settings_.accept(candidate.record.schedule);
      return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
  }

  /// Adds the store's best to the entrants, and returns it, unless this run has judged it already.
  Batch enter_stored_best(Batch& entrants, const Stop& stop) {
    const std::optional<Measurement> stored = backend_.best();
    if (!stored || judged_.contains(stored->program)) return {};
    const Batch entered = enter({*stored}, entrants, stop);
    if (!stop()) judged_.insert(stored->program);
    for (const CandidatePtr& candidate : entered) {
      candidate->record.seconds = stored->seconds;
      candidate->record.expert_seconds = stored->expert_seconds;
    }
    return entered;
  }

  /// Compiles stored schedules, and adds to the entrants those that they lack. Returns these.
  Batch enter(const std::vector<Measurement>& records, Batch& entrants, const Stop& stop) {
    std::vector<Recipe> recipes;
    std::ranges::transform(records, std::back_inserter(recipes), recipe_of);
    Batch batch;
    for (const CandidatePtr& candidate : plan_all(recipes, stop)) {
      const auto is_same = [&](const CandidatePtr& other) {
        return other->record.program == candidate->record.program;
      };
      if (std::ranges::none_of(entrants, is_same)) batch.push_back(candidate);
    }
    compile(batch, kLongestCompileSeconds, stop);
    std::erase_if(batch, [](const CandidatePtr& candidate) { return candidate->binary.empty(); });
    entrants.insert(entrants.end(), batch.begin(), batch.end());
    return batch;
  }

  Batch first_batch() {
    const std::vector<Recipe> recipes = first_recipes(settings_.hints, backend_.near(kNearShapes));
    Batch batch = plan_all(recipes, until(search_end()));
    std::erase_if(batch,
                  [&](const CandidatePtr& candidate) { return !planner_.claim(*candidate); });
    return batch;
  }

  /// Those that are not refused.
  Batch plan_all(const std::vector<Recipe>& recipes, const Stop& stop) {
    if (recipes.empty()) return {};
    const Turn turn = take_turn(MachineUse::Compile, stop);
    const PhaseTimer timer = phase("propose");
    Batch batch = planner_.plan_all(recipes, stop);
    std::erase(batch, nullptr);
    return batch;
  }

  void compile(const Batch& batch, double patience, const Stop& stop) {
    if (batch.empty()) return;
    const Turn turn = take_turn(MachineUse::Compile, stop);
    const PhaseTimer timer = phase("compile");
    compiler_.compile(batch, patience, stop);
  }

  std::vector<Laps> race(const Batch& entrants, double seconds, std::size_t rounds,
                         const Stop& stop) {
    const double start = now();
    const Turn turn = take_turn(MachineUse::Time, stop);
    if (stop()) return std::vector<Laps>(entrants.size());
    const PhaseTimer timer = phase("confirm");
    std::vector<Laps> laps = timer_->race(entrants, seconds - (now() - start), rounds, stop);
    record_new_faults(entrants);
    return laps;
  }

  /// Of candidates that had none before.
  void record_new_faults(const Batch& candidates) {
    for (const CandidatePtr& candidate : candidates) {
      if (candidate->has_fault() && candidate != standings_.expert()) record(candidate);
    }
    standings_.drop_faulty();
  }

  void record(const CandidatePtr& candidate) {
    candidate->record.search_seconds = earlier_seconds_ + now();
    backend_.add(candidate->record);
    standings_.add(candidate);
    if (candidate->has_fault()) {
      report_.faults.push_back(candidate->record);
    } else {
      ++report_.timed;
    }
  }

  /// Lets builds use a candidate, even if this run is killed. A better one that this run has not
  /// raced keeps its place.
  void publish(const CandidatePtr& candidate) {
    if (!candidate->is_timed()) return;
    Measurement& best = candidate->record;
    if (best.search_seconds == 0) best.search_seconds = earlier_seconds_ + now();
    report_.best = best;
    report_.expert_stands = candidate == standings_.expert();
    const std::optional<Measurement> stored = backend_.best();
    if (stored && !judged_.contains(stored->program) && loss_of(*stored) < loss_of(best)) return;
    backend_.set_best(best);
    judged_.insert(best.program);
  }

  double build_seconds() const {
    return std::max(expert().compile_seconds, leader().compile_seconds) + check_seconds_;
  }

  /// When the final race must start.
  double search_end() const {
    const auto laps = static_cast<double>((kFinalEntrants + 2) * (kFinalRounds + 2));
    const double wanted = std::max(budget_ / 25, laps * leader().record.seconds);
    return budget_ - build_seconds() - std::min({wanted, budget_ / 6, kLongestFinalSeconds});
  }

  bool is_interrupted() {
    report_.seconds = now();
    is_in_callback_ = true;
    if (settings_.show) settings_.show(report_);
    // It is asked even when the answer is known, since a second interruption may throw.
    if (settings_.is_interrupted && settings_.is_interrupted()) is_interrupted_ = true;
    is_in_callback_ = false;
    return is_interrupted_;
  }

  Stop until(double deadline) {
    return [this, deadline] { return is_interrupted() || now() > deadline; };
  }

  Turn take_turn(MachineUse use, const Stop& stop) {
    const PhaseTimer timer = phase("wait");
    return backend_.take_turn(use, budget_ / 5, stop);
  }

  PhaseTimer phase(const char* name) { return PhaseTimer(report_.phases[name]); }
  double now() const { return settings_.clock.seconds(); }
  Candidate& expert() const { return *standings_.expert(); }
  Candidate& leader() const { return *standings_.leader(); }

  const Problem& problem_;
  SearchBackend& backend_;
  const Settings& settings_;
  double budget_;
  Planner planner_;
  CandidateCompiler compiler_;
  Standings standings_;
  std::optional<CandidateTimer> timer_;
  std::unique_ptr<Searcher> searcher_;
  std::vector<Measurement> history_;
  /// After a plain start: the fastest that the searcher has found.
  CandidatePtr own_leader_;
  Report report_;
  /// The stored bests that this run has raced or written.
  Names judged_;
  double earlier_seconds_ = 0;
  double check_seconds_ = 0;
  double seconds_per_candidate_ = 1e-3;
  bool is_interrupted_ = false;
  /// What the caller's functions throw is no fault of the searcher's.
  bool is_in_callback_ = false;
};

}  // namespace

Report run_search(const Problem& problem, const Task& task, Store& store,
                  const Settings& settings) {
  LocalBackend backend(task, store, settings.lock_file);
  return run_search(problem, backend, settings);
}

Report run_search(const Problem& problem, SearchBackend& backend, const Settings& settings) {
  return Search(problem, backend, settings).run();
}

}  // namespace dojo::search
