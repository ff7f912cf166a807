// How many terms an f32 sum may take before its rounding errors matter.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/analysis/facts.h"

namespace dojo {

/// No f32 accumulator takes more terms than this. A longer sum adds its blocks up in f64.
inline constexpr std::int64_t kLongestShortSum = 8192;

/// A limit on the number of points in the ranges, if there is one within kLongestShortSum.
inline std::optional<std::int64_t> short_count(std::span<const Range> ranges, Facts facts) {
  std::int64_t count = 1;
  for (const Range& range : ranges) {
    const auto extent = facts.constant_upper_bound(range.extent());
    if (!extent || *extent > kLongestShortSum) return std::nullopt;
    count *= std::max<std::int64_t>(*extent, 1);
    if (count > kLongestShortSum) return std::nullopt;
    facts = facts.inside(range);
  }
  return count;
}

}  // namespace dojo
