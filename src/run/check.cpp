#include "run/check.h"

#include <sstream>

#include "run/check/sizes.h"
#include "run/check/trial.h"
#include "support/worker.h"

namespace dojo {
namespace {

using check::Distribution;
using check::Effort;
using check::Outcome;
using check::Tally;

constexpr std::int64_t kMillisecond = 1'000'000;
constexpr Effort kMainEffort{200 * kMillisecond, 1500 * kMillisecond};
constexpr Effort kOtherEffort{8 * kMillisecond, 60 * kMillisecond};
constexpr Effort kProbeEffort{4 * kMillisecond, 300 * kMillisecond};
/// The main sizes are tried on other inputs and placements as long as that costs less than this.
constexpr std::int64_t kRepeatWork = 200 * kMillisecond;
constexpr int kRepeats = 3;
/// Even code that has not been optimised at all reads this many elements in a second.
constexpr double kSlowestAccessRate = 1e7;
/// What an emulator is asked for: at the typical sizes, at fixed ones, and at any others.
constexpr double kEmulatedTypicalAccesses = 2e8;
constexpr double kEmulatedFixedAccesses = 4e9;
constexpr double kEmulatedOtherAccesses = 3e6;

/// Of making a call's arguments, of the call and of scanning its outputs.
std::int64_t work_of_call(const check::Cost& cost) {
  return static_cast<std::int64_t>(std::min((cost.bytes / 3) + (cost.accesses / 40), 1e15));
}

/// What an outcome that is not convincing has shown, and why not more.
std::string shortfall(const Outcome& outcome) {
  const Tally& tally = outcome.tally;
  if (!outcome.inputs_suit) {
    return "no value was compared, as no inputs were found that keep every subscript in bounds";
  }
  const bool too_slow = outcome.cut_short || tally.starved;
  return fmt::format("{} of {} outputs were compared closely, as {}", tally.tight, tally.elements,
                     too_slow
                         ? "the reference would take too long"
                         : "rounding or overflow leaves the rest in doubt on all inputs tried");
}

class Checker {
 public:
  Checker(const check::Subject& subject, const CheckOptions& options)
      : subject_(subject), options_(options), chooser_(subject.source, options.seed) {}

  CheckReport run() {
    std::optional<Sizes> main = chooser_.main_sizes(options_.typical);
    if (main && is_too_slow(*main, kEmulatedTypicalAccesses)) main = chooser_.main_sizes({});
    for (const Sizes& sizes : chooser_.other_sizes()) {
      if (is_too_slow(sizes, kEmulatedOtherAccesses)) continue;
      const bool wants_wide = trials_ % 4 == 2;
      try_sizes(sizes, kOtherEffort, wants_wide ? widest() : proven_);
    }
    if (main) try_main_sizes(*main);
    if (!main && !convinced_) {
      report_.caveats.emplace_back("no values were compared, as no suitable sizes were found");
    }
    return report_;
  }

 private:
  bool is_too_slow(const Sizes& sizes, double most_accesses) const {
    return options_.is_emulated && chooser_.cost(sizes).accesses > most_accesses;
  }

  Distribution widest() const {
    return options_.tries_wide_inputs ? Distribution{check::Spread::Wide} : proven_;
  }

  void try_main_sizes(const Sizes& sizes) {
    const std::string where = check::at_sizes(subject_.source, sizes);
    if (chooser_.cost(sizes).bytes > static_cast<double>(physical_memory_bytes()) / 2) {
      report_.caveats.push_back(
          fmt::format("the library was not run{}, for want of memory", where));
      return;
    }
    if (is_too_slow(sizes, kEmulatedFixedAccesses)) {
      report_.caveats.push_back(
          fmt::format("the library was not run{}, as an emulator would take too long", where));
      return;
    }
    trials_ += (4 - (trials_ % 4)) % 4;  // The variant that gets a poisoned workspace.
    const Outcome outcome = try_sizes(sizes, kMainEffort, proven_);
    if (!outcome.inputs_suit || !outcome.tally.is_convincing()) {
      report_.caveats.push_back(fmt::format("in the check{}, {}", where, shortfall(outcome)));
      return;
    }
    if (is_too_slow(sizes, kEmulatedOtherAccesses)) return;
    std::int64_t work = outcome.work;
    for (int repeat = 0; repeat < kRepeats && work < kRepeatWork; ++repeat) {
      const Distribution first = repeat == 0 ? widest() : proven_;
      work += try_sizes(sizes, kOtherEffort, first).work;
    }
  }

  /// Tries distributions from `distribution` on until one convinces. Returns the best outcome,
  /// with the work of all.
  Outcome try_sizes(const Sizes& sizes, const Effort& effort, Distribution distribution) {
    const check::Cost cost = chooser_.cost(sizes);
    check::Trial trial{.sizes = sizes, .effort = scaled(effort), .variant = trials_++};
    trial.patience_seconds = options_.patience_seconds + (cost.accesses / kSlowestAccessRate);
    Outcome best;
    std::int64_t work = 0;
    for (bool more = true; more;) {
      trial.distribution = distribution;
      trial.seed = seeds_.bits();
      const Outcome outcome = check::run_trial(subject_, trial);
      record(outcome, distribution);
      work += outcome.work + work_of_call(cost);
      const bool is_done = outcome.inputs_suit && outcome.tally.is_convincing();
      if (is_done || (outcome.inputs_suit && outcome.tally.tight >= best.tally.tight))
        best = outcome;
      more = !is_done && !outcome.cut_short && work < effort.limit &&
             distribution.advance(subject_.needs, !outcome.inputs_suit);
    }
    best.work = work;
    return best;
  }

  void record(const Outcome& outcome, const Distribution& distribution) {
    if (outcome.called) ++report_.calls;
    report_.elements += outcome.tally.elements;
    report_.compared += outcome.tally.known;
    if (!outcome.inputs_suit || outcome.tally.elements == 0 || !outcome.tally.is_convincing())
      return;
    convinced_ = true;
    // What a tiny call needs says little, and the first distributions are the most searching.
    constexpr std::int64_t kTellingElements = 256;
    if (outcome.tally.elements >= kTellingElements && distribution.spread != check::Spread::Wide) {
      proven_.spread = distribution.spread;
    }
  }

  Effort scaled(const Effort& effort) const {
    const auto scale = [&](std::int64_t work) {
      return static_cast<std::int64_t>(static_cast<double>(work) * options_.effort);
    };
    return {scale(effort.sample), scale(effort.limit)};
  }

  const check::Subject& subject_;
  const CheckOptions& options_;
  check::SizeChooser chooser_;
  check::Random seeds_{options_.seed};
  /// Where the search for suitable inputs starts.
  Distribution proven_;
  int trials_ = 0;
  bool convinced_ = false;
  CheckReport report_;
};

std::string to_lines(const CheckReport& report) {
  std::string text = fmt::format("{} {} {}", report.calls, report.elements, report.compared);
  for (const std::string& caveat : report.caveats) {
    text += '\n' + caveat;
  }
  return text;
}

CheckReport from_lines(const std::string& text) {
  CheckReport report;
  std::istringstream lines(text);
  lines >> report.calls >> report.elements >> report.compared >> std::ws;
  for (std::string caveat; std::getline(lines, caveat);) {
    report.caveats.push_back(caveat);
  }
  return report;
}

enum class Fit : std::uint8_t { Suits, Loose, Fails };

Fit probe(const Program& source, const check::Needs& needs, const Arguments& arguments) {
  using reference::Reference;
  try {
    // A sample might miss the one subscript that is out of bounds.
    const auto mode = needs.can_fail ? Reference::Mode::Whole : Reference::Mode::OnDemand;
    Reference reference(source, arguments, kProbeEffort.limit, mode);
    if (reference.was_cut_short()) return Fit::Suits;
    const Tally tally = check::survey(source, arguments, reference, kProbeEffort, 0);
    return tally.starved || tally.is_convincing() ? Fit::Suits : Fit::Loose;
  } catch (const reference::UnsuitableInputs&) {
    return Fit::Fails;
  }
}

}  // namespace

void CheckReport::add(const CheckReport& other, const std::string& prefix) {
  calls += other.calls;
  elements += other.elements;
  compared += other.compared;
  for (const std::string& caveat : other.caveats) {
    if (std::ranges::count(caveats, prefix + caveat) == 0) caveats.push_back(prefix + caveat);
  }
}

std::string CheckReport::summary() const {
  return fmt::format("compared {} of {} outputs with the reference in {} call{}", compared,
                     elements, calls, calls == 1 ? "" : "s");
}

CheckReport check_candidate(const Program& source, const Candidate& candidate,
                            const CheckOptions& options) {
  const check::Needs needs = check::needs_of(source);
  return from_lines(check::run_in_child([&](const check::Watch& watch) {
    const check::Subject subject{source, needs, candidate, watch};
    return to_lines(Checker(subject, options).run());
  }));
}

CheckReport check_library(const Program& source, const Library& library,
                          const CheckOptions& options) {
  Candidate candidate{
      .call = [&](const Arguments& arguments,
                  void* workspace) { return library.call(arguments, workspace); },
      .workspace_bytes = [&](const Sizes& sizes) { return library.workspace_bytes(sizes); },
      .error_string = [&](int code) { return library.error_string(code); },
  };
  if (library.is_remote()) candidate.workspace_bytes = nullptr;
  CheckOptions fitted = options;
  fitted.is_emulated = library.is_emulated();
  return check_candidate(source, candidate, fitted);
}

Arguments make_arguments(const Program& source, const Sizes& sizes, std::uint64_t seed) {
  Arguments arguments{.sizes = sizes};
  for (const Parameter& parameter : source.parameters) {
    if (parameter.role == Role::Size) continue;
    const Buffer& buffer = parameter.buffer;
    arguments.arrays[buffer.name] = Array(buffer.type, check::shape_at(buffer, sizes));
  }
  check::fill_suitably(source, arguments, seed);
  return arguments;
}

void check::fill_suitably(const Program& source, const Arguments& arguments, std::uint64_t seed) {
  const check::Needs needs = check::needs_of(source);
  std::optional<Distribution> fallback;
  Distribution distribution;
  for (bool more = true; more;) {
    check::fill_inputs(source, needs, distribution, seed, arguments);
    const Fit fit = probe(source, needs, arguments);
    if (fit == Fit::Suits) return;
    if (fit == Fit::Loose && !fallback) fallback = distribution;
    more = distribution.advance(needs, fit == Fit::Fails);
  }
  check::fill_inputs(source, needs, fallback.value_or(Distribution{}), seed, arguments);
}

}  // namespace dojo
