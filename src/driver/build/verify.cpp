#include "driver/build/verify.h"

#include <algorithm>

#include "backend/run/check/stand_ins.h"
#include "core/moves/kinds.h"
#include "driver/build/pipeline.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

/// The longest plain run that is made when nothing else can check a library: about two minutes.
constexpr double kLastResortWork = 120e9;
/// A processor fills shared memory anew for each thread, so more would take it minutes.
constexpr double kMostAccessesOfAGpusSchedule = 1e8;
/// Forcing one branch may hide another.
constexpr int kMostForcings = 3;

CheckOptions check_options_for(const Schedule& schedule, const Sizes& typical, std::uint64_t seed) {
  CheckOptions checking{typical, seed};
  checking.tries_wide_inputs = std::ranges::none_of(
      schedule, [](const Move& move) { return kind_named(move.kind).traits.mixes_neighbours; });
  return checking;
}

class Verifier {
 public:
  Verifier(const ScheduledKernel& kernel, const CheckSite& site, std::uint64_t seed)
      : kernel_(kernel),
        site_(site),
        seed_(seed),
        source_(kernel.fixed.empty() ? kernel.source : fix_sizes(kernel.source, kernel.fixed)) {}

  CheckReport run(const worker::Staged& code) {
    CheckOptions options = options_for(kernel_.optimised.schedule, kernel_.typical);
    report_ = site_.worker.run(worker::CheckJob{source_, code, options});
    if (report_.caveats.empty()) {
      force_idle_branches(source_, report_.idle_branches);
    } else if (passes_with_open_sizes() || passes_with_fewer_steps()) {
      report_.caveats.clear();
    } else if (report_.wants_more_time && !code.run.code.executor.is_emulated) {
      options.most_plain_work = kLastResortWork;
      options.is_emulated = false;
      report_ = site_.worker.run(worker::CheckJob{source_, code, options});
    }
    return report_;
  }

 private:
  CheckOptions options_for(const Schedule& schedule, const Sizes& typical) const {
    CheckOptions options = check_options_for(schedule, typical, seed_);
    // A GPU's schedule is about as slow on a processor as code is under an emulator.
    options.is_emulated = site_.scheduled_for.is_gpu() && !site_.runs_as.is_gpu();
    if (options.is_emulated) options.most_emulated_accesses = kMostAccessesOfAGpusSchedule;
    return options;
  }

  bool passes_with_open_sizes() {
    return !kernel_.fixed.empty() && passes(kernel_.source, "open sizes");
  }

  /// Nine steps reach the body of an unrolled loop, and its tail.
  bool passes_with_fewer_steps() {
    for (check::Cut cut : {check::Cut{9, false}, check::Cut{2, true}}) {
      cut.takes_any_loop = report_.wants_more_time;
      const std::optional<Program> first = check::with_fewer_steps(source_, cut);
      cut.keeps_the_end = true;
      const std::optional<Program> last = check::with_fewer_steps(source_, cut);
      const bool first_passes = first && passes(*first, "fewer steps");
      const bool last_passes = last && last != first && passes(*last, "fewer steps");
      if (first_passes || last_passes) return true;
    }
    return false;
  }

  bool passes(const Program& stand_in, const std::string& change) {
    const std::optional<CheckReport> report = check_stand_in(stand_in, change);
    if (!report || !report->caveats.empty()) return false;
    force_idle_branches(stand_in, report->idle_branches);
    return true;
  }

  void force_idle_branches(Program program, std::vector<int> idle) {
    for (int round = 0; round < kMostForcings; ++round) {
      const std::optional<Program> forced = check::with_branches_forced(program, idle);
      const auto report = forced ? check_stand_in(*forced, "forced branches") : std::nullopt;
      if (!report) return;
      program = *forced;
      // One that has run before needs no forcing.
      std::erase_if(idle, [&](int branch) {
        return !std::ranges::binary_search(report->idle_branches, branch);
      });
    }
  }

  /// A move may need what the stand-in has lost, such as a fixed size.
  Optimised schedule(const Program& stand_in) const {
    try {
      return play_and_open(stand_in, kernel_.optimised.schedule);
    } catch (const Refusal&) {
      Sizes likely = kernel_.typical;
      likely.insert(kernel_.fixed.begin(), kernel_.fixed.end());
      return play_expert(stand_in, site_.scheduled_for, likely);
    }
  }

  /// Nothing if it cannot be built.
  std::optional<CheckReport> check_stand_in(const Program& stand_in, const std::string& change) {
    try {
      const Optimised optimised = schedule(stand_in);
      const worker::Staged code =
          worker::compile_for(site_.worker, optimised.program, site_.runs_as);
      CheckReport report =
          site_.worker.run(worker::CheckJob{stand_in, code, options_for(optimised.schedule, {})});
      CheckReport counts{report.calls, report.elements, report.compared};
      counts.stand_ins = {change};
      report_.add(counts);
      return report;
    } catch (const CheckFailure& failure) {
      throw CheckFailure(fmt::format("{}, when built with {}", failure.what(), change));
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const ScheduledKernel& kernel_;
  const CheckSite& site_;
  std::uint64_t seed_;
  Program source_;
  CheckReport report_;
};

}  // namespace

CheckReport verify(const ScheduledKernel& kernel, const CheckSite& site, std::uint64_t seed,
                   const std::optional<worker::Staged>& code) {
  return Verifier(kernel, site, seed)
      .run(code ? *code : worker::compile_for(site.worker, kernel.optimised.program, site.runs_as));
}

void check_alone(const Task& task, const Schedule& schedule, std::uint64_t seed) {
  const Optimised optimised = play_and_open(sized_kernel(task), schedule);
  worker::Worker worker;
  const CheckSite site{worker, std::nullopt, task.target, task.target};
  verify({task.kernel, task.fixed, task.typical, optimised}, site, seed, std::nullopt);
}

Optimised play_fallback(Fallback fallback, const Program& program, const Target& target,
                        const Sizes& typical) {
  if (fallback == Fallback::PlainLoops) return play_and_open(program, {});
  return finish_unmarked_nests(program, target, typical);
}

std::string warning_of_fallback(const std::string& kernel, Fallback fallback,
                                const std::string& failure) {
  return fmt::format(
      "{} is built {}, which is slower, because the optimised code is wrong (a fault in Dojo or in "
      "the C compiler): {}",
      kernel, fallback == Fallback::PlainLoops ? "as plain loops" : "with a plainer schedule",
      failure);
}

}  // namespace dojo
