// Measurements of one of the machine's limits. Load can only lower one, so the best recent one
// counts, and they are repeated at longer and longer intervals.
#pragma once

#include <chrono>
#include <vector>

#include "driver/build/cache.h"

namespace dojo {

class RateLog {
 public:
  using Time = std::chrono::sys_seconds;

  /// Leaves out what is over a week old, or dated after `now`.
  RateLog(const Record& record, Time now);

  /// 0 if there is no measurement.
  double best() const;
  bool wants_another() const;
  void add(double rate);
  Record record() const;

 private:
  struct Entry {
    Time time;
    double rate = 0;
  };
  Time now_;
  /// Oldest first.
  std::vector<Entry> entries_;
};

}  // namespace dojo
