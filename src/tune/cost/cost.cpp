#include "tune/cost/cost.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/analysis/constant_work.h"
#include "tune/cost/core.h"
#include "tune/cost/traffic.h"

namespace dojo {
namespace {

/// A library wakes its threads only for work that takes this many times as long.
constexpr double kWorthWaking = 2.5;
/// Memory serves `n` cores `n` to this power times as fast as one.
constexpr double kMemoryScaling = 0.6;
constexpr double kCallCycles = 20;

struct Cycles {
  double all = 0;
  /// How long lines are on their way, and how long main memory is busy with them.
  double fetching = 0;
  double memory = 0;
  /// Prefetched lines that have yet to be hidden behind some work.
  double pending = 0;
};

bool assigns(const Block& block) {
  return any_stmt(block, [](const Stmt& stmt) { return stmt.as<Assign>() != nullptr; });
}

class Predictor {
 public:
  Predictor(const cost::Outline& outline, const Target& target)
      : outline_(outline), target_(target) {
    for (const cost::Region* region : outline.regions) {
      references_[region] = cost::references_in(*region, outline);
    }
    traffic_ = cost::predict_traffic(outline, references_, target);
  }

  Cycles cycles_of(const cost::Region& region) {
    const cost::Transfers& transfers = traffic_[&region];
    const double core = cost::core_cycles(region, references_.at(&region), outline_, target_);
    Cycles total{overlapped(core, transfers.demanded), transfers.demanded, transfers.in_memory,
                 transfers.prefetched};
    for (const cost::Region& child : region.children) {
      const Cycles inner = cycles_of(child);
      total.all += inner.all;
      total.fetching += inner.fetching;
      total.memory += inner.memory;
      total.pending += inner.pending;
    }
    if (total.pending > 0 && assigns(*region.block)) {
      total.all = total.fetching + overlapped(total.all - total.fetching, total.pending);
      total.fetching += std::exchange(total.pending, 0);
    }
    if (region.loop && region.loop->marks.parallel) total.all = shared(total, region);
    return total;
  }

 private:
  double overlapped(double a, double b) const {
    return std::max(a, b) + (target_.costs.unhidden_fetch * std::min(a, b));
  }

  double shared(const Cycles& alone, const cost::Region& loop) const {
    const double waking = target_.costs.waking_threads * loop.entries;
    if (target_.threads == 1 || alone.all <= kWorthWaking * waking) return alone.all;
    const double steps = std::max(1.0, loop.all_steps / loop.entries);
    const double speed_up = steps / std::ceil(steps / target_.threads);
    const double memory = std::min(alone.memory, alone.all);
    const double busy =
        ((alone.all - memory) / speed_up) + (memory / std::pow(speed_up, kMemoryScaling));
    return busy + waking;
  }

  const cost::Outline& outline_;
  const Target& target_;
  cost::References references_;
  std::map<const cost::Region*, cost::Transfers> traffic_;
};

}  // namespace

double predict_cycles(const Program& program, const Sizes& sizes, const Target& target) {
  const Program at_each_call = stages_of(program).run;
  const cost::Outline outline(at_each_call, sizes, target);
  return kCallCycles + Predictor(outline, target).cycles_of(outline.root).all;
}

}  // namespace dojo
