#include "driver/build/whole_check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "backend/run/check/failure.h"
#include "backend/run/check/sizes.h"
#include "core/ir/implicit.h"
#include "driver/build/comparison.h"
#include "driver/build/plain_model.h"
#include "driver/build/plan_source.h"
#include "support/text.h"

namespace dojo {
namespace {

/// A value may fall on either side of a tie or a step, but not on every input.
constexpr int kWholeTrials = 3;
constexpr double kMostEmulatedWork = 2e8;

/// Integers are often indices or masks, and floats may be arguments of a logarithm.
enum class Draw : std::uint8_t { Mixed, Positive, Zeros };
using Draws = std::array<Draw, 3>;
constexpr Draws kUsualDraws{Draw::Mixed, Draw::Positive, Draw::Zeros};
/// The usual first draw makes a flag true.
constexpr Draws kDrawsOfFalseFlags{Draw::Zeros, Draw::Positive, Draw::Mixed};

Array drawn_array(const Parameter& parameter, const Sizes& sizes, Draw draw,
                  std::mt19937_64& random) {
  std::vector<std::int64_t> shape;
  for (const Index& extent : parameter.buffer.shape) {
    shape.push_back(evaluate(extent, sizes).value_or(-1));
  }
  const Array array = Array::zeros(parameter.buffer.type, shape);
  std::uniform_real_distribution<double> reals(draw == Draw::Positive ? 0.25 : -1, 1);
  for (std::int64_t at = 0; at < array.count(); ++at) {
    if (parameter.role == Role::Result) {
      array.set_real(at, 77);
    } else if (is_float(array.type())) {
      array.set_real(at, reals(random));
    } else if (draw != Draw::Zeros) {
      array.set_integer(at, draw == Draw::Positive || at == 0 || random() % 4 != 0 ? 1 : 0);
    }
  }
  return array;
}

Arguments cloned(Arguments arguments) {
  for (auto& [name, array] : arguments.arrays) {
    array = array.clone();
  }
  return arguments;
}

double largest_finite(const Array& array) {
  double largest = 0;
  for (std::int64_t at = 0; at < array.count(); ++at) {
    if (std::isfinite(array.real(at))) largest = std::max(largest, std::abs(array.real(at)));
  }
  return largest;
}

/// A NaN where a number is expected is infinitely far from it.
double distance_at(const Array& expected, const Array& found, std::int64_t at) {
  if (!std::isfinite(expected.real(at))) return 0;
  return std::isnan(found.real(at)) ? INFINITY : std::abs(found.real(at) - expected.real(at));
}

class WholeChecker {
 public:
  WholeChecker(const ExecutionPlan& unoptimised, const BuiltEntry& library, std::uint64_t seed)
      : interface_(unoptimised.interface), plain_(unoptimised), library_(library), random_(seed) {
    for (const Parameter& parameter : interface_.parameters) {
      if (parameter.role == Role::Result || parameter.role == Role::InOut)
        outputs_.push_back(parameter.buffer.name);
    }
  }

  const CheckReport& report() const { return report_; }

  /// False if nothing could be compared at those sizes.
  bool check_at(const Sizes& sizes, const Draws& draws = kUsualDraws) {
    if (!suits(sizes)) return false;
    std::string complaint;
    for (int attempt = 0; attempt < kWholeTrials; ++attempt) {
      std::optional<Trial> trial = draw_trial(sizes, draws);
      if (!trial) return false;
      complaint = complaint_of(*trial);
      if (!complaint.empty() && widen(*trial)) complaint = complaint_of(*trial);
      if (complaint.empty()) return true;
    }
    check::reject("the whole model differs from its unoptimised form{}: {}",
                  check::at_sizes(interface_, sizes), complaint);
  }

  /// Each is the norm of a change over that of the output. Empty if there are no inputs to try.
  std::vector<std::string> changes_at(const Sizes& sizes) {
    const std::optional<Trial> trial = suits(sizes) ? draw_trial(sizes, kUsualDraws) : std::nullopt;
    if (!trial) return {};
    const worker::Called called = library_.worker.run(job_for(*trial));
    std::vector<std::string> changes;
    for (const auto& [name, found] : called.outputs) {
      const OutputChange change = change_between(name, trial->expected.arrays.at(name), found);
      changes.push_back(fmt::format("{} by {:.2g}%", in_quotes(name), 100 * change.relative));
    }
    return changes;
  }

 private:
  struct Trial {
    Arguments given;
    Arguments expected;
    std::map<std::string, double> tolerances;
  };

  bool suits(const Sizes& sizes) const {
    const auto breaks = [&](const Expr& need) { return holds(need, sizes) == false; };
    if (std::ranges::any_of(interface_.requirements, breaks)) return false;
    return !executor().is_emulated || plain_.work_at(sizes) <= kMostEmulatedWork;
  }

  /// The first whose outputs are all finite, or else the first that the model takes.
  std::optional<Trial> draw_trial(const Sizes& sizes, const Draws& draws) {
    std::optional<Trial> first;
    for (const Draw draw : draws) {
      Trial trial{{sizes}};
      try {
        for (const Parameter& parameter : interface_.parameters) {
          if (parameter.role != Role::Size)
            trial.given.arrays[parameter.buffer.name] =
                drawn_array(parameter, sizes, draw, random_);
        }
        trial.expected = cloned(trial.given);
        plain_.run(trial.expected, /*is_noisy=*/false);
      } catch (const Error&) {
        continue;
      }
      if (set_tolerances(trial)) return trial;
      if (!first) first = trial;
    }
    return first;
  }

  /// Returns whether every output is finite.
  bool set_tolerances(Trial& trial) const {
    bool is_finite = true;
    for (const std::string& name : outputs_) {
      const Array& expected = trial.expected.arrays.at(name);
      const double share = !is_float(expected.type())        ? 0
                           : byte_size(expected.type()) == 2 ? 0x1p-6
                                                             : 0x1p-11;
      trial.tolerances[name] = share * largest_finite(expected);
      for (std::int64_t at = 0; at < expected.count() && is_finite; ++at) {
        is_finite = std::isfinite(expected.real(at));
      }
    }
    return is_finite;
  }

  /// Allows as much again as noise moves each output by, several times over. That takes in
  /// cancellation, chaos and quantisation.
  bool widen(Trial& trial) {
    constexpr double kMargin = 8;
    constexpr double kLeastTolerance = 1e-5;
    const Arguments noisy = cloned(trial.given);
    for (const auto& [name, array] : noisy.arrays) {
      add_noise(array, random_());
    }
    try {
      plain_.run(noisy, /*is_noisy=*/true);
    } catch (const Error&) {
      return false;
    }
    for (auto& [name, tolerance] : trial.tolerances) {
      const Array& expected = trial.expected.arrays.at(name);
      for (std::int64_t at = 0; at < expected.count(); ++at) {
        tolerance = std::max({tolerance, kLeastTolerance,
                              kMargin * distance_at(expected, noisy.arrays.at(name), at)});
      }
    }
    return true;
  }

  worker::CallJob job_for(const Trial& trial) const {
    worker::CallJob job{.entry = library_.exported,
                        .arguments = trial.given,
                        .patience_seconds = 60 + (plain_.work_at(trial.given.sizes) / 1e7)};
    job.weights_file = weights_file();
    return job;
  }

  /// Empty if the library agrees, both when it allocates its workspace and when it is given one.
  std::string complaint_of(const Trial& trial) {
    for (const bool gives_workspace : {false, true}) {
      // A harness brings its own either way.
      if (gives_workspace && !executor().is_this_process()) break;
      worker::CallJob job = job_for(trial);
      job.gives_workspace = gives_workspace;
      const worker::Called called = library_.worker.run(job);
      if (!called.error.empty()) return "it says that " + called.error;
      std::string difference = difference_of(trial, called.outputs);
      if (!difference.empty()) return difference;
    }
    ++report_.calls;
    return "";
  }

  const Executor& executor() const { return library_.exported.code.executor; }

  /// Another process may have pruned the cache.
  std::string weights_file() const {
    const WeightsFile& weights = library_.weights;
    if (weights.path.empty() && weights.bytes.data() == nullptr) return library_.worker.keep("");
    return std::filesystem::exists(weights.path) ? weights.path.string()
                                                 : library_.worker.keep(weights.bytes.view());
  }

  std::string difference_of(const Trial& trial, const std::map<std::string, Array>& found) const {
    for (const auto& [name, tolerance] : trial.tolerances) {
      const Array& expected = trial.expected.arrays.at(name);
      const Array& own = found.at(name);
      for (std::int64_t at = 0; at < expected.count(); ++at) {
        if (distance_at(expected, own, at) <= tolerance) continue;
        return fmt::format("element {} of {} is {:g}, and should be {:g} within {:.2g}", at,
                           in_quotes(name), own.real(at), expected.real(at), tolerance);
      }
    }
    return "";
  }

  const Program& interface_;
  PlainModel plain_;
  const BuiltEntry& library_;
  std::mt19937_64 random_;
  std::vector<std::string> outputs_;
  CheckReport report_;
};

/// They differ from one another, so that two which were swapped show.
Sizes small_sizes(const Program& interface, const EntrySummary& entry, const Sizes& given) {
  std::int64_t least = 1;
  return with_guesses(interface, given, [&](const std::string& size) {
    ++least;
    const std::int64_t usual = entry.typical.contains(size) ? entry.typical.at(size) : 128;
    if (size == kMaxExtent) return std::vector{usual};
    return std::vector<std::int64_t>{least, 8, 16, 32, 64, usual};
  });
}

}  // namespace

std::string describe_rounding(const ExecutionPlan& unrounded, const EntrySummary& entry,
                              const BuiltEntry& library, std::uint64_t seed) {
  constexpr std::size_t kMostNamed = 5;
  WholeChecker checker(unrounded, library, seed);
  std::vector<std::string> changes =
      checker.changes_at(small_sizes(unrounded.interface, entry, {}));
  if (changes.empty() && !entry.typical.empty()) changes = checker.changes_at(entry.typical);
  if (changes.empty()) return "no inputs were found on which to see how far bf16 moves its outputs";
  if (changes.size() > kMostNamed) {
    const std::size_t others = changes.size() - kMostNamed;
    changes.resize(kMostNamed);
    changes.push_back(fmt::format("{} more", others));
  }
  return "on random inputs, rounding to bf16 moves " + listed(changes);
}

CheckReport check_whole(const ExecutionPlan& unoptimised, const EntrySummary& entry,
                        const BuiltEntry& library, std::uint64_t seed) {
  const Program& interface = unoptimised.interface;
  WholeChecker checker(unoptimised, library, seed);
  const Sizes small = small_sizes(interface, entry, {});
  if (!checker.check_at(small)) checker.check_at(entry.typical);
  if (!entry.typical_found.empty()) checker.check_at(small, kDrawsOfFalseFlags);
  Names tested;
  for (const Step& step : entry.steps) {
    for (const auto& [size, is_one] : step.conditions) {
      if (entry.typical.contains(size) && tested.insert(size).second)
        checker.check_at(small_sizes(interface, entry, {{size, 1}}));
    }
  }
  return checker.report();
}

}  // namespace dojo
