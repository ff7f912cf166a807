#include "core/grad/choose.h"

#include <algorithm>

#include "core/grad/integer_program.h"
#include "support/error.h"

namespace dojo::grad {
namespace {

using Sum = IntegerProgram::Sum;

/// Costs and bytes are scaled so that the largest that matter are about this.
constexpr double kScale = 1e4;

/// The variables are whether each item is kept, which items are computed to remake each, and which
/// scheme each loop has.
class Formulation {
 public:
  Formulation(const Ledger& ledger, double cost_of_operation)
      : ledger_(ledger), cost_of_operation_(cost_of_operation), bytes_(ledger.base.size()) {
    for (const TimeLoop& loop : ledger.loops) {
      add_schemes(loop);
    }
    for (const Item& item : ledger.items) {
      add_keeping(item);
    }
    for (std::size_t number = 0; number < ledger.items.size(); ++number) {
      if (ledger.items[number].is_needed) add_remaking(number);
    }
  }

  /// With no limit, the peak is what is minimised.
  std::optional<Plan> solve(std::optional<double> most_bytes) {
    const double unit = std::max(most_bytes.value_or(ledger_.peak_bytes({})), 1.0) / kScale;
    const int peak = program_.add_amount(most_bytes ? 1e-3 / kScale : 1);
    // A program with no choice at all would get no solution of CBC's.
    program_.add_choice(1);
    if (most_bytes) program_.require_at_most({{peak, 1}}, *most_bytes / unit);
    for (std::size_t point = 0; point < bytes_.size(); ++point) {
      Sum sum = bytes_[point];
      for (auto& [variable, bytes] : sum) {
        bytes /= unit;
      }
      sum[peak] = -1;
      program_.require_at_most(sum, -ledger_.base[point] / unit);
    }
    const auto values = program_.solve();
    return values ? std::optional(plan_from(*values)) : std::nullopt;
  }

 private:
  void add_bytes(int variable, const std::function<double(int point)>& bytes_at) {
    for (int point = 0; point < std::ssize(bytes_); ++point) {
      if (const double bytes = bytes_at(point); bytes > 0) bytes_[point][variable] += bytes;
    }
  }

  void add_schemes(const TimeLoop& loop) {
    Sum one;
    auto& variables = schemes_.emplace_back();
    for (const Strides& scheme : loop.schemes()) {
      const int chosen = program_.add_choice(cost_of_operation_ * loop.extra_operations(scheme));
      add_bytes(chosen, [&](int point) { return loop.bytes_at(scheme, point); });
      variables[scheme] = chosen;
      one[chosen] = 1;
    }
    program_.require_at_most(one, 1);
    program_.require_at_least(one, 1);
  }

  void add_keeping(const Item& item) {
    const int kept = kept_.emplace_back(program_.add_choice());
    if (!item.loop)
      return add_bytes(kept, [&](int point) { return item.kept.has(point) ? item.kept_bytes : 0; });
    // It is kept under just the scheme that is chosen.
    Sum parts{{kept, -1}};
    for (const auto& entry : schemes_[*item.loop]) {
      const int both = program_.add_amount();
      program_.require_at_most({{both, 1}, {entry.second, -1}}, 0);
      parts[both] = 1;
      add_bytes(both, [&](int point) {
        return item.kept_bytes * ledger_.loops[*item.loop].share_kept(entry.first, point);
      });
    }
    program_.require_at_least(parts, 0);
  }

  void add_remaking(std::size_t needed) {
    const Stretch& points = ledger_.items[needed].remade;
    std::map<std::size_t, int> computed;
    const auto variable_of = [&](std::size_t step) {
      if (computed.contains(step)) return computed.at(step);
      const Item& item = ledger_.items[step];
      const int variable = computed[step] =
          program_.add_amount(cost_of_operation_ * item.operations);
      add_bytes(variable, [&](int point) {
        return point == points.first || (step == needed && points.has(point)) ? item.bytes : 0;
      });
      return variable;
    };
    program_.require_at_least({{variable_of(needed), 1}, {kept_[needed], 1}}, 1);
    for (std::size_t later = needed; later > 0; --later) {
      if (!computed.contains(later)) continue;
      for (const std::size_t source : ledger_.items[later].sources) {
        program_.require_at_least(
            {{variable_of(source), 1}, {kept_[source], 1}, {computed.at(later), -1}}, 0);
      }
    }
  }

  Plan plan_from(const std::vector<double>& values) const {
    Plan plan;
    for (std::size_t number = 0; number < kept_.size(); ++number) {
      if (values[kept_[number]] < 0.5) plan.remade.insert(ledger_.items[number].name);
    }
    for (std::size_t number = 0; number < schemes_.size(); ++number) {
      for (const auto& [scheme, variable] : schemes_[number]) {
        if (values[variable] > 0.5 && !scheme.empty())
          plan.checkpoints[ledger_.loops[number].name] = scheme;
      }
    }
    return plan;
  }

  const Ledger& ledger_;
  double cost_of_operation_;
  IntegerProgram program_;
  std::vector<int> kept_;
  std::vector<std::map<Strides, int>> schemes_;
  /// At each point, beyond the base.
  std::vector<Sum> bytes_;
};

double cost_of_operation(const Ledger& ledger) {
  double most = 1;
  for (const Item& item : ledger.items) {
    most = std::max(most, item.operations);
  }
  for (const TimeLoop& loop : ledger.loops) {
    most = std::max(most, loop.operations);
  }
  return kScale / most;
}

}  // namespace

std::optional<Plan> cheapest_plan(const Ledger& ledger, double most_bytes) {
  return Formulation(ledger, cost_of_operation(ledger)).solve(most_bytes);
}

Plan smallest_plan(const Ledger& ledger) {
  const std::optional<Plan> smallest = Formulation(ledger, 0).solve(std::nullopt);
  if (!smallest) return {};
  return cheapest_plan(ledger, ledger.peak_bytes(*smallest) * (1 + 1e-6)).value_or(*smallest);
}

}  // namespace dojo::grad
