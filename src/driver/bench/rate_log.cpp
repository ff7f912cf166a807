#include "driver/bench/rate_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace dojo {
namespace {

constexpr std::chrono::seconds kShortestWait = std::chrono::minutes(1);
constexpr std::chrono::seconds kLongestWait = std::chrono::days(1);
constexpr std::chrono::seconds kLifeOfRate = std::chrono::weeks(1);

}  // namespace

RateLog::RateLog(const Record& record, Time now) : now_(now) {
  for (const std::string& line : record) {
    std::int64_t seconds = 0;
    double rate = 0;
    if (!(std::istringstream(line) >> seconds >> rate)) continue;
    const Time time{std::chrono::seconds(seconds)};
    if (time <= now && time >= now - kLifeOfRate) entries_.push_back({time, rate});
  }
}

double RateLog::best() const {
  return entries_.empty() ? 0 : std::ranges::max(entries_, {}, &Entry::rate).rate;
}

bool RateLog::wants_another() const {
  if (entries_.empty()) return true;
  const auto doublings = std::min<std::size_t>(2 * (entries_.size() - 1), 20);
  return now_ - entries_.back().time >= std::min(kShortestWait * (1 << doublings), kLongestWait);
}

void RateLog::add(double rate) { entries_.push_back({now_, rate}); }

Record RateLog::record() const {
  Record record;
  for (const Entry& entry : entries_) {
    record.push_back(fmt::format("{} {:.0f}", entry.time.time_since_epoch().count(), entry.rate));
  }
  return record;
}

}  // namespace dojo
