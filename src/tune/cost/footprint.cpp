#include "tune/cost/footprint.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace dojo::cost {
namespace {

/// Addresses that are this far apart fall in one set of the first cache.
constexpr double kSetPeriod = 4096;

double common_period(double bytes) {
  const auto within = static_cast<std::int64_t>(std::fmod(bytes, kSetPeriod));
  return static_cast<double>(std::gcd(within, static_cast<std::int64_t>(kSetPeriod)));
}

}  // namespace

Footprint footprint_of(std::vector<Walk> walks, double element_bytes, double array_bytes,
                       double line_bytes) {
  std::erase_if(walks, [](const Walk& walk) { return walk.bytes == 0 || walk.count <= 1; });
  std::ranges::sort(walks, {}, &Walk::bytes);
  Footprint footprint{.row_bytes = element_bytes};
  double period = kSetPeriod;
  Walk last;
  for (const Walk& walk : walks) {
    if (last.bytes == 0 && walk.bytes < footprint.row_bytes + line_bytes - element_bytes) {
      footprint.row_bytes += walk.bytes * (walk.count - 1);
    } else if (walk.bytes < last.bytes * last.count) {
      // It slides along the rows of the last walk, as a window does.
      const double more = std::min(walk.bytes / last.bytes, last.count) * (walk.count - 1);
      footprint.rows *= (last.count + more) / last.count;
      last.count += more;
    } else {
      footprint.rows *= walk.count;
      period = std::min(period, common_period(walk.bytes));
      last = walk;
    }
  }
  const double row_lines = std::max(1.0, footprint.row_bytes / line_bytes);
  footprint.lines = std::min(footprint.rows * row_lines, std::max(1.0, array_bytes / line_bytes));
  const double crowding = footprint.rows > 1 ? period / (row_lines * line_bytes) : 1;
  footprint.room = footprint.lines * line_bytes * std::max(1.0, crowding);
  return footprint;
}

}  // namespace dojo::cost
