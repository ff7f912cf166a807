#include "backend/run/check/checker.h"

#include <algorithm>
#include <array>

#include "backend/run/check/against_plain.h"
#include "backend/run/check/against_reference.h"
#include "backend/run/check/sizes.h"
#include "backend/run/plain/printer.h"
#include "backend/run/plain/work.h"
#include "core/ir/control.h"
#include "core/ir/traverse.h"
#include "support/process.h"
#include "support/text.h"

namespace dojo::check {
namespace {

constexpr std::int64_t kMillisecond = 1'000'000;
constexpr Effort kMainEffort{200 * kMillisecond, 1500 * kMillisecond};
/// Where the plain program is quick, the reference need not struggle.
constexpr Effort kBriefEffort{100 * kMillisecond, 150 * kMillisecond};
constexpr Effort kOtherEffort{8 * kMillisecond, 60 * kMillisecond};
/// The main sizes are tried on other inputs and placements as long as that costs less than this.
constexpr std::int64_t kRepeatWork = 200 * kMillisecond;
constexpr int kRepeats = 3;
/// One plain run that is worth making even if the reference has shown no fault.
constexpr double kQuickPlainWork = 800.0 * kMillisecond;
/// And one that is worth making unless the reference has been thorough.
constexpr double kSlowPlainWork = 2500.0 * kMillisecond;
/// From this on, the plain program is worth optimising.
constexpr double kLongPlainWork = 20.0 * kMillisecond;
constexpr double kPlainWorkAtOtherSizes = 40.0 * kMillisecond;
/// Of making, calling and comparing, for each byte of the arguments.
constexpr double kPlainWorkPerByte = 1.5;
/// Even code that has not been optimised at all reads this many elements in a second.
constexpr double kSlowestAccessRate = 1e7;
/// What an emulator is asked for: at the typical sizes, at fixed ones, and at any others.
constexpr double kEmulatedTypicalAccesses = 2e8;
constexpr double kEmulatedOtherAccesses = 3e6;

/// For the plain program. Those that most often keep values in range come first.
constexpr std::array kPlainSpreads{Spread::Balanced,  Spread::SmallSteps, Spread::Unit,
                                   Spread::Dominant,  Spread::Stochastic, Spread::Wide,
                                   Spread::Small,     Spread::Positive,   Spread::AboveOne,
                                   Spread::TinySteps, Spread::Large};

/// Of making a call's arguments, of the call and of scanning its outputs.
std::int64_t work_of_call(const Cost& cost) {
  return static_cast<std::int64_t>(std::min((cost.bytes / 3) + (cost.accesses / 40), 1e15));
}

bool branches_on_data(const Program& program) {
  return any_stmt(program.body, [](const Stmt& stmt) {
    return stmt.as<If>() && !buffers_read(stmt.as<If>()->condition).empty();
  });
}

/// What the plain program has shown of each output, at one set of sizes.
class OutputCoverage {
 public:
  /// Some inputs were left untried.
  bool was_cut_short = false;

  void add(const PlainOutcome& outcome) {
    for (const auto& [name, coverage] : outcome.coverage) {
      best_[name] = std::max(best_[name], coverage);
      if (coverage == Coverage::Chaotic) chaotic_.insert(name);
    }
    has_run_ = has_run_ || outcome.inputs_suit;
  }

  bool is_complete() const {
    return has_run_ && std::ranges::all_of(best_, [](const auto& output) {
             return output.second == Coverage::Compared;
           });
  }

  /// Why some output has not been compared. One that was 0 on all inputs has been.
  std::optional<std::string> gap() const {
    if (!has_run_) return std::string(kNoSuitableInputs);
    for (const auto& [name, coverage] : best_) {
      if (coverage == Coverage::Compared) continue;
      if (chaotic_.contains(name)) {
        return fmt::format("rounding changes {} too much for a fault to show", in_quotes(name));
      }
      if (coverage == Coverage::None) {
        return fmt::format("{} overflows, vanishes or is NaN on all inputs tried", in_quotes(name));
      }
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, Coverage> best_;
  Names chaotic_;
  bool has_run_ = false;
};

class Checker {
 public:
  Checker(const Subject& subject, const CheckOptions& options)
      : subject_(subject),
        options_(options),
        chooser_(subject.source, options.seed),
        main_(main_sizes()),
        plain_(subject.source, main_ && plain_work(*main_) > kLongPlainWork),
        branches_run_(plain::branch_count(subject.source)) {}

  CheckReport run() {
    for (const Sizes& sizes : chooser_.other_sizes()) {
      if (!is_too_slow(sizes, kEmulatedOtherAccesses)) try_other_sizes(sizes);
    }
    const auto gap = main_ ? try_main_sizes(*main_) : "no suitable sizes were found";
    if (gap && !is_covered_) report_.caveats.push_back(*gap);
    for (int branch = 0; has_run_plainly_ && branch < std::ssize(branches_run_); ++branch) {
      if (!branches_run_[branch]) report_.idle_branches.push_back(branch);
    }
    return report_;
  }

 private:
  std::optional<Sizes> main_sizes() {
    const std::optional<Sizes> typical = chooser_.main_sizes(options_.typical);
    const bool suits = !typical || !is_too_slow(*typical, kEmulatedTypicalAccesses);
    return suits ? typical : chooser_.main_sizes({});
  }

  bool is_too_slow(const Sizes& sizes, double most_accesses) const {
    return options_.is_emulated && chooser_.cost(sizes).accesses > most_accesses;
  }

  static bool fits_in_memory(double bytes) {
    return bytes <= static_cast<double>(physical_memory_bytes()) / 2;
  }

  /// Infinite if it cannot be done.
  double plain_work(const Sizes& sizes) const {
    constexpr double kCopiesOfArguments = 4;
    const plain::Work work = plain::work_of(subject_.source, sizes);
    const Cost cost = chooser_.cost(sizes);
    if (!fits_in_memory((kCopiesOfArguments * cost.bytes) + work.temporary_bytes)) return INFINITY;
    const double emulation = options_.is_emulated ? cost.accesses : 0;
    return work.nanoseconds + (kPlainWorkPerByte * cost.bytes) + emulation;
  }

  Distribution widest() const {
    return options_.tries_wide_inputs ? Distribution{Spread::Wide} : proven_;
  }

  void try_other_sizes(const Sizes& sizes) {
    const bool wants_wide = trials_ % 4 == 2;
    const Power power = try_reference(sizes, kOtherEffort, wants_wide ? widest() : proven_).power();
    // With a dimension or a count of steps below 2, some statements may not run.
    const bool is_telling = std::ranges::all_of(sizes, [](const auto& n) { return n.second >= 2; });
    if (power == Power::Loose) {
      const bool is_complete = try_plain(sizes, 0, kPlainWorkAtOtherSizes).is_complete();
      is_covered_ = is_covered_ || (is_telling && is_complete);
    }
    is_covered_ = is_covered_ || (is_telling && power >= Power::Coarse);
  }

  /// Says why not every output could be compared there, if so.
  std::optional<std::string> try_main_sizes(const Sizes& sizes) {
    if (!fits_in_memory(chooser_.cost(sizes).bytes)) return "there is not enough memory to run it";
    report_.wants_more_time = is_too_slow(sizes, options_.most_emulated_accesses);
    if (report_.wants_more_time) return "an emulator would take too long";
    const double work = plain_work(sizes);
    const bool is_quick = work <= kQuickPlainWork * options_.effort;
    trials_ += (4 - (trials_ % 4)) % 4;  // The variant that gets a poisoned workspace.
    const ReferenceOutcome outcome =
        try_reference(sizes, is_quick ? kBriefEffort : kMainEffort, proven_, !is_quick);
    const Power power = outcome.power();
    if (power > Power::Loose) repeat_reference(sizes, outcome.work);

    const bool has_more_to_show = power < Power::Thorough || subject_.needs.has_rare_cases ||
                                  branches_on_data(subject_.source);
    const Power enough =
        work <= kSlowPlainWork * options_.effort ? Power::Thorough : Power::Trivial;
    if (is_quick ? !has_more_to_show : power >= enough) return std::nullopt;
    report_.wants_more_time = work > options_.most_plain_work;
    if (report_.wants_more_time) return "the plain program would take too long";
    const bool is_needed = power < Power::Coarse && !is_covered_;
    const double most = is_needed ? options_.most_plain_work : kQuickPlainWork;
    const OutputCoverage coverage = try_plain(sizes, kRepeatWork * options_.effort, most);
    if (is_quick) try_rare_cases(sizes);
    report_.wants_more_time = coverage.was_cut_short;
    return power >= Power::Coarse ? std::nullopt : coverage.gap();
  }

  void repeat_reference(const Sizes& sizes, std::int64_t work) {
    if (is_too_slow(sizes, kEmulatedOtherAccesses)) return;
    for (int repeat = 0; repeat < kRepeats && work < kRepeatWork; ++repeat) {
      work += try_reference(sizes, kOtherEffort, repeat == 0 ? widest() : proven_).work;
    }
  }

  Trial next_trial(const Sizes& sizes, const Distribution& distribution, int variant) {
    const double patience =
        options_.patience_seconds + (chooser_.cost(sizes).accesses / kSlowestAccessRate);
    return {sizes, distribution, seeds_.bits(), variant, patience};
  }

  /// Tries distributions from `distribution` on until one suits, or if it `insists`, until one
  /// convinces. Returns the best outcome, with the work of all.
  ReferenceOutcome try_reference(const Sizes& sizes, const Effort& effort,
                                 Distribution distribution, bool insists = true) {
    // Its bounds seldom decide when a `while` ends, so it cannot tell that a call will return.
    if (has_while(subject_.source.body)) return {};
    const int variant = trials_++;
    ReferenceOutcome best;
    std::int64_t work = 0;
    for (bool more = true; more;) {
      const ReferenceOutcome outcome = compare_with_reference(
          subject_, next_trial(sizes, distribution, variant), scaled(effort));
      record(outcome, distribution);
      work += outcome.work + work_of_call(chooser_.cost(sizes));
      const bool is_done = insists ? outcome.power() > Power::Loose : outcome.inputs_suit;
      if (is_done || (outcome.inputs_suit && outcome.tally.tight >= best.tally.tight)) {
        best = outcome;
      }
      more = !is_done && !outcome.cut_short && work < effort.limit &&
             distribution.advance(subject_.needs, !outcome.inputs_suit);
    }
    best.work = work;
    return best;
  }

  void record(const ReferenceOutcome& outcome, const Distribution& distribution) {
    if (outcome.called) ++report_.calls;
    report_.elements += outcome.tally.elements;
    report_.compared += outcome.tally.known;
    // What a tiny call needs says little, and the first distributions are the most searching.
    constexpr std::int64_t kTellingElements = 256;
    const bool is_telling =
        outcome.power() > Power::Loose && outcome.tally.elements >= kTellingElements;
    if (is_telling && distribution.spread != Spread::Wide) proven_.spread = distribution.spread;
  }

  /// Tries one distribution after another: all that `least` work allows, and then up to `most`
  /// until every output has been compared.
  OutputCoverage try_plain(const Sizes& sizes, double least, double most) {
    OutputCoverage coverage;
    double work = 0;
    for (const Spread spread : kPlainSpreads) {
      if (spread == Spread::Wide && !options_.tries_wide_inputs) continue;
      const PlainOutcome outcome = try_plain_on(sizes, spread);
      coverage.add(outcome);
      work += outcome.work;
      if (work + plain_work(sizes) <= (coverage.is_complete() ? least : most)) continue;
      coverage.was_cut_short = true;
      break;
    }
    return coverage;
  }

  void try_rare_cases(const Sizes& sizes) {
    constexpr int kMostDraws = 16;
    const bool has_idle_branch = std::ranges::count(branches_run_, false) > 0;
    if (!options_.tries_wide_inputs || !(subject_.needs.has_rare_cases || has_idle_branch)) return;
    double work = 0;
    for (int draw = 0; draw < kMostDraws && work < kRepeatWork / 2.0 * options_.effort; ++draw) {
      work += try_plain_on(sizes, Spread::Landmarks).work;
    }
  }

  PlainOutcome try_plain_on(const Sizes& sizes, Spread spread) {
    const int variant = trials_++;
    Distribution distribution{spread};
    PlainOutcome outcome;
    double work = 0;
    do {
      outcome = compare_with_plain(subject_, next_trial(sizes, distribution, variant), plain_,
                                   plain_work(sizes));
      work += outcome.work;
    } while (!outcome.inputs_suit && distribution.narrow_indices(subject_.needs));
    outcome.work = work;
    if (outcome.inputs_suit) record(outcome, spread);
    return outcome;
  }

  void record(const PlainOutcome& outcome, Spread spread) {
    ++report_.calls;
    report_.elements += outcome.elements;
    report_.compared += outcome.close;
    has_run_plainly_ = true;
    // A branch that only a tie takes may go either way under noise, which would excuse its faults.
    if (spread == Spread::Landmarks) return;
    const bool shows_faults = std::ranges::all_of(
        outcome.coverage, [](const auto& output) { return output.second >= Coverage::Trivial; });
    for (std::size_t branch = 0; shows_faults && branch < branches_run_.size(); ++branch) {
      if (outcome.branches[branch] != 0) branches_run_[branch] = true;
    }
  }

  Effort scaled(const Effort& effort) const {
    const auto scale = [&](std::int64_t work) {
      return static_cast<std::int64_t>(static_cast<double>(work) * options_.effort);
    };
    return {scale(effort.sample), scale(effort.limit)};
  }

  const Subject& subject_;
  const CheckOptions& options_;
  SizeChooser chooser_;
  std::optional<Sizes> main_;
  plain::PlainProgram plain_;
  std::vector<bool> branches_run_;
  Random seeds_{options_.seed};
  /// Where the reference's search for suitable inputs starts.
  Distribution proven_;
  int trials_ = 0;
  /// Every output has been compared at some sizes other than the main ones.
  bool is_covered_ = false;
  bool has_run_plainly_ = false;
  CheckReport report_;
};

}  // namespace

CheckReport run_trials(const Subject& subject, const CheckOptions& options) {
  return Checker(subject, options).run();
}

}  // namespace dojo::check
