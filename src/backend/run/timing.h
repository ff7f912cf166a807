#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/stopwatch.h"

namespace dojo {

struct TimedTask {
  std::function<void()> run;
  /// If set, it comes before every run, and is not timed.
  std::function<void()> prepare;
  /// In place of both: does so many runs elsewhere, and says how long they took.
  std::function<double(std::int64_t)> time;
};

/// Seconds for one run.
struct Timing {
  double median = 0;
  double best = 0;
  /// How many runs those figures come from.
  std::int64_t runs = 0;
};

/// Warms each task, then samples them in turn, so that a disturbance falls on all alike. Quick
/// runs are timed in batches. Each task gets about `seconds` and at least three samples, except
/// that one whose first run takes longer than `seconds` is run only that once.
std::vector<Timing> time_interleaved(const std::vector<TimedTask>& tasks, double seconds);

}  // namespace dojo
