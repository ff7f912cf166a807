#include "backend/run/check/against_plain.h"

#include <algorithm>

#include "backend/run/check/random.h"
#include "backend/run/check/sizes.h"
#include "backend/run/check/survey.h"
#include "core/ir/control.h"

namespace dojo::check {
namespace {

/// In units in the last place. Vector functions may be off by 4.
constexpr double kNoiseAmplitude = 8;
constexpr double kFaultAmplitude = 4096 * kNoiseAmplitude;
constexpr double kNoisyRunCost = 3;
/// Runs with noise come in mirrored pairs, one of which pushes a value across any step nearby.
constexpr int kLeastPairs = 2;
constexpr int kMostPairs = 32;
constexpr double kMostNoiseWork = 1e9;
/// What a `while` may take before its inputs count as unsuitable.
constexpr double kMostWhileWork = 3e7;
constexpr double kLeastSteps = 100;
constexpr double kMostWhileSteps = 1e5;

class PlainTrial {
 public:
  PlainTrial(const Subject& subject, const Trial& trial, plain::PlainProgram& plain, double work)
      : subject_(subject), plain_(plain), work_(work), call_(subject, trial), seeds_(trial.seed) {}

  PlainOutcome run() {
    const Arguments expected = call_.copy(Poison::Second);
    const plain::RunResult result = run_plainly(expected, {});
    if (!result.finished || !ends_however_it_rounds(result)) return outcome_;

    // Code that repairs a NaN would repair the first poison, which the reference's calls use.
    const int status = call_.make(Poison::Second, Stale::Large);
    if (status == 0) list_differences(expected, result);
    // A subscript that is computed from floats may be out of bounds by a rounding.
    if (!disturb([&] { return status != 0 || has_suspects(); })) return outcome_;
    if (status != 0) call_.reject_status(status);

    shake();
    for (const auto& [name, differences] : differences_) {
      if (const auto fault = differences.fault()) call_.reject_for(*fault);
    }
    for (const auto& [name, differences] : differences_) {
      outcome_.elements += expected.arrays.at(name).count();
      outcome_.close += differences.close();
      outcome_.coverage[name] = differences.coverage();
    }
    outcome_.inputs_suit = true;
    outcome_.branches = result.branches;
    return outcome_;
  }

 private:
  plain::RunResult run_plainly(const Arguments& arguments, const plain::Noise& noise) {
    // The estimate of the work takes a `while` to have a few steps.
    const double step_work = work_ / kUnknownExtent;
    const double affordable = std::clamp(kMostWhileWork / step_work, kLeastSteps, kMostWhileSteps);
    const auto most_steps = static_cast<std::int64_t>(affordable);
    plain::RunResult result = plain_.run(arguments, noise, most_steps);
    const double work = std::max(work_, step_work * static_cast<double>(result.steps));
    outcome_.work += noise.amplitude == 0 ? work : kNoisyRunCost * work;
    return result;
  }

  /// A loop that ends only by the luck of its roundings could hang a right library.
  bool ends_however_it_rounds(const plain::RunResult& result) {
    return result.steps == 0 ||
           run_plainly(call_.copy(Poison::First), {kNoiseAmplitude, seeds_.bits()}).finished;
  }

  void list_differences(const Arguments& expected, const plain::RunResult& result) {
    for (const std::string& name : outputs_of(subject_.source)) {
      std::optional<Array> before;
      if (subject_.source.parameter(name)->role == Role::InOut) {
        before = call_.originals().arrays.at(name);
      }
      differences_.try_emplace(name, name, call_.arguments().arrays.at(name),
                               expected.arrays.at(name), before, result);
    }
  }

  bool has_suspects() const {
    return std::ranges::any_of(differences_,
                               [](const auto& output) { return output.second.suspects() > 0; });
  }

  /// Runs the plain program with noise while something is unexplained. False if a run fails.
  bool disturb(const std::function<bool()>& is_unexplained) {
    for (int pair = 0; pair < kMostPairs && is_unexplained(); ++pair) {
      if (pair >= kLeastPairs && outcome_.work > kMostNoiseWork) break;
      const std::uint64_t seed = seeds_.bits();
      // Strong noise may keep a loop from ever meeting a tolerance that faint noise meets early.
      const bool is_faint = pair >= kLeastPairs && pair % 2 == 0 && has_while(subject_.source.body);
      const double strength = is_faint ? kNoiseAmplitude / (1 << (2 + pair % 8)) : kNoiseAmplitude;
      for (const double amplitude : {strength, -strength}) {
        if (!is_unexplained()) break;
        const Arguments disturbed = call_.copy(Poison::First);
        if (!run_plainly(disturbed, {amplitude, seed}).finished) return false;
        for (auto& [name, differences] : differences_) {
          differences.observe(disturbed.arrays.at(name));
        }
      }
    }
    return true;
  }

  void shake() {
    const bool seems_chaotic = std::ranges::any_of(differences_, [](const auto& output) {
      return output.second.coverage() == Coverage::Chaotic;
    });
    if (!seems_chaotic) return;
    const Arguments shaken = call_.copy(Poison::First);
    if (!run_plainly(shaken, {kFaultAmplitude, seeds_.bits()}).finished) return;
    for (auto& [name, differences] : differences_) {
      differences.observe_shaken(shaken.arrays.at(name));
    }
  }

  const Subject& subject_;
  plain::PlainProgram& plain_;
  double work_;
  GuardedCall call_;
  Random seeds_;
  std::map<std::string, Differences> differences_;
  PlainOutcome outcome_;
};

}  // namespace

PlainOutcome compare_with_plain(const Subject& subject, const Trial& trial,
                                plain::PlainProgram& plain, double work) {
  return PlainTrial(subject, trial, plain, work).run();
}

}  // namespace dojo::check
