#include "core/grad/ledger.h"

#include <algorithm>
#include <cmath>

namespace dojo::grad {
namespace {

Strides scheme_of(const TimeLoop& loop, const Plan& plan) {
  const auto found = plan.checkpoints.find(loop.name);
  return found == plan.checkpoints.end() ? Strides{} : found->second;
}

double stretches_in(std::int64_t steps, std::int64_t stride) {
  return std::ceil(static_cast<double>(steps) / static_cast<double>(stride));
}

}  // namespace

/// With `k` levels, the fewest checkpoints come from cutting each stretch in equally many parts.
std::vector<Strides> TimeLoop::schemes() const {
  std::set<Strides> all;
  for (std::int64_t shortest = 1; shortest * shortest <= 16 * steps && 2 * shortest <= steps;
       shortest *= 2) {
    const double stretches = stretches_in(steps, shortest);
    for (int levels = 1; std::pow(2, levels) <= stretches; ++levels) {
      const auto parts =
          static_cast<std::int64_t>(std::ceil(std::pow(stretches, 1.0 / levels) - 1e-9));
      Strides strides{shortest};
      while (std::ssize(strides) < levels && strides.front() * parts < steps) {
        strides.insert(strides.begin(), strides.front() * parts);
      }
      all.insert(strides);
    }
  }
  all.insert(Strides{});
  return {all.begin(), all.end()};
}

double TimeLoop::share_kept(const Strides& scheme, int point) const {
  if (scheme.empty()) return points.has(point) ? 1 : 0;
  return point == points.last ? static_cast<double>(scheme.back()) / static_cast<double>(steps) : 0;
}

double TimeLoop::bytes_at(const Strides& scheme, int point) const {
  if (!points.has(point)) return 0;
  double checkpoints = scheme.empty() ? 0 : stretches_in(steps, scheme.front());
  for (std::size_t level = 1; level < scheme.size() && point == points.last; ++level) {
    checkpoints += stretches_in(scheme[level - 1], scheme[level]);
  }
  return (checkpoints * state_bytes) + (share_kept(scheme, point) * tape_bytes);
}

std::set<std::size_t> Ledger::steps_of(std::size_t item, const Plan& plan) const {
  std::set<std::size_t> steps{item};
  for (std::size_t later = item; later > 0; --later) {
    if (!steps.contains(later)) continue;
    for (const std::size_t source : items[later].sources) {
      if (plan.remade.contains(items[source].name)) steps.insert(source);
    }
  }
  return steps;
}

double Ledger::peak_bytes(const Plan& plan) const {
  double peak = 0;
  for (int point = 0; point < std::ssize(base); ++point) {
    double bytes = base[point];
    for (const TimeLoop& loop : loops) {
      bytes += loop.bytes_at(scheme_of(loop, plan), point);
    }
    for (std::size_t number = 0; number < items.size(); ++number) {
      const Item& item = items[number];
      if (!plan.remade.contains(item.name)) {
        const double share =
            item.loop ? loops[*item.loop].share_kept(scheme_of(loops[*item.loop], plan), point) : 1;
        bytes += item.kept.has(point) ? share * item.kept_bytes : 0;
      } else if (item.is_needed && item.remade.has(point)) {
        for (const std::size_t step :
             point == item.remade.first ? steps_of(number, plan) : std::set{number}) {
          bytes += items[step].bytes;
        }
      }
    }
    peak = std::max(peak, bytes);
  }
  return peak;
}

double Ledger::extra_operations(const Plan& plan) const {
  double operations = 0;
  for (const TimeLoop& loop : loops) {
    operations += loop.extra_operations(scheme_of(loop, plan));
  }
  for (std::size_t number = 0; number < items.size(); ++number) {
    if (!items[number].is_needed || !plan.remade.contains(items[number].name)) continue;
    for (const std::size_t step : steps_of(number, plan)) {
      operations += items[step].operations;
    }
  }
  return operations;
}

}  // namespace dojo::grad
