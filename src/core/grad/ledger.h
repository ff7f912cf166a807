// The memory and the work of every plan for one gradient, as numbers.
//
// A point is a statement at the top of the gradient, forward pass and backward pass together.
#pragma once

#include <optional>

#include "core/grad/plan.h"

namespace dojo::grad {

struct Stretch {
  int first = 0;
  int last = -1;
  bool has(int point) const { return first <= point && point <= last; }
};

/// A temporary that may be kept or remade.
struct Item {
  std::string name;
  /// Of one copy, and of all that keeping it takes.
  double bytes = 0;
  double kept_bytes = 0;
  /// To compute all of its copies.
  double operations = 0;
  /// The items that it is computed from, which come before it.
  std::vector<std::size_t> sources;
  /// Whether the backward pass reads it, rather than only what is computed from it.
  bool is_needed = false;
  /// Where keeping it takes memory, and where remaking it does. That happens at the first point.
  Stretch kept;
  Stretch remade;
  /// The loop that it is kept for each step of.
  std::optional<std::size_t> loop;
};

/// A loop at the top, which may have checkpoints.
struct TimeLoop {
  std::string name;
  std::int64_t steps = 1;
  /// From its forward pass to its backward one.
  Stretch points;
  double tape_bytes = 0;
  double state_bytes = 0;
  double operations = 0;

  /// The ways worth trying. The first has no checkpoints.
  std::vector<Strides> schemes() const;
  /// How much of what all its steps would keep is there at a point.
  double share_kept(const Strides& scheme, int point) const;
  double bytes_at(const Strides& scheme, int point) const;
  double extra_operations(const Strides& scheme) const {
    return operations * static_cast<double>(scheme.size());
  }
};

struct Ledger {
  /// What no plan changes, at each point.
  std::vector<double> base;
  std::vector<Item> items;
  std::vector<TimeLoop> loops;

  double peak_bytes(const Plan& plan) const;
  /// Beyond those of the plan that keeps everything.
  double extra_operations(const Plan& plan) const;
  /// The items that are computed when one is remade, itself included.
  std::set<std::size_t> steps_of(std::size_t item, const Plan& plan) const;
};

}  // namespace dojo::grad
