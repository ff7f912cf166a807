// Sweeps are loops that cross the same grid one after another. These functions tell how far one
// must keep behind another.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/moves/turn.h"

namespace dojo {

/// In iterations. Loops whose conflicts lie further apart are not taken for sweeps.
inline constexpr std::int64_t kLongestLag = 64;

/// Refuses the turn unless the loop counts up by 1 between bounds that read no data.
void require_sweep(const Turn& turn, const Loop& loop);

/// Refuses the turn unless the loops that its first two arguments name are neighbours.
Block declarations_between(const Turn& turn, const Site& first, const Site& second);

/// Two bodies for one loop, each under a test if it does not run in every iteration.
struct Lagged {
  Range range;
  Block first;
  Block second;
};
/// The loops under the first one's index, with the second `lag` iterations behind.
Lagged lagged(const Setting& setting, const Loop& first, const Loop& second, std::int64_t lag);

Conflict lag_conflict(const Setting& setting, const Loop& first, const Loop& second,
                      std::int64_t lag);
/// The least lag, from `least` up, that leaves every conflict in order.
std::optional<std::int64_t> least_lag(const Setting& setting, const Loop& first, const Loop& second,
                                      std::int64_t least = 0);

/// The least number that has no fault, where none after such a number has one.
std::optional<std::int64_t> least_without(std::int64_t least, std::int64_t most,
                                          const std::function<bool(std::int64_t)>& has_fault);

/// For each pair of sweeps, the most by which the indices of two conflicting iterations differ.
using Reaches = std::vector<std::vector<std::int64_t>>;

/// How far each sweep must stay from the edge of a tile, so that it needs nothing from beyond.
struct Insets {
  /// In the first step.
  std::vector<std::int64_t> first;
  /// What each further step adds.
  std::int64_t slope = 0;

  /// The last sweep's, in the last of so many steps.
  std::int64_t deepest(std::int64_t steps) const { return first.back() + (slope * (steps - 1)); }
};
Insets insets_for(const Reaches& reaches);

}  // namespace dojo
