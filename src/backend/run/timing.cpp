#include "backend/run/timing.h"

#include <algorithm>

namespace dojo {
namespace {

/// Long enough that the clock's cost vanishes, short enough that most samples are undisturbed.
constexpr double kSampleSeconds = 200e-6;
constexpr std::size_t kFewestSamples = 3;

class Sampler {
 public:
  Sampler(const TimedTask& task, double budget) : task_(task), budget_(budget) {
    const double first = time_batch();
    if (first > budget) {
      samples_.push_back(first);
      finished_ = true;
      return;
    }
    if (task.prepare || first > budget / 20) return;
    while (time_batch() < kSampleSeconds) {
      batch_ *= 2;
    }
  }

  bool finished() const { return finished_; }

  void sample() {
    const Stopwatch with_preparation;
    samples_.push_back(time_batch() / static_cast<double>(batch_));
    spent_ += with_preparation.seconds();
    finished_ = spent_ >= budget_ && samples_.size() >= kFewestSamples;
  }

  Timing timing() {
    std::ranges::sort(samples_);
    return {samples_[samples_.size() / 2], samples_.front(),
            batch_ * static_cast<std::int64_t>(samples_.size())};
  }

 private:
  double time_batch() const {
    if (task_.time) return task_.time(batch_);
    if (task_.prepare) task_.prepare();
    const Stopwatch stopwatch;
    for (std::int64_t run = 0; run < batch_; ++run) {
      task_.run();
    }
    return stopwatch.seconds();
  }

  const TimedTask& task_;
  double budget_;
  double spent_ = 0;
  std::int64_t batch_ = 1;
  bool finished_ = false;
  std::vector<double> samples_;
};

}  // namespace

std::vector<Timing> time_interleaved(const std::vector<TimedTask>& tasks, double seconds) {
  std::vector<Sampler> samplers;
  samplers.reserve(tasks.size());
  for (const TimedTask& task : tasks) {
    samplers.emplace_back(task, seconds);
  }
  while (!std::ranges::all_of(samplers, &Sampler::finished)) {
    for (Sampler& sampler : samplers) {
      if (!sampler.finished()) sampler.sample();
    }
  }
  std::vector<Timing> timings;
  timings.reserve(samplers.size());
  for (Sampler& sampler : samplers) {
    timings.push_back(sampler.timing());
  }
  return timings;
}

}  // namespace dojo
