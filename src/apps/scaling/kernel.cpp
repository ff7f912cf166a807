#include "apps/scaling/kernel.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "dojo/dojo.h"
#include "support/error.h"
#include "support/text.h"

namespace dojo::scaling {
namespace {

using Sizes = std::map<std::string, std::int64_t>;

constexpr const char* kWorkMetric = "work and traffic";
/// A core does about this many operations in the time that it takes to fetch a byte.
constexpr double kOperationsPerByte = 4;
/// How far the suite's kernels stray from their counts, for each doubling of the work.
constexpr double kDrift = 0.02;
constexpr double kDriftOutOfCache = 0.04;

class KernelScaler {
 public:
  KernelScaler(const std::string& file, const Options& options, const ScaleRequest& request)
      : request_(request), options_(options) {
    experiment_.source = file;
    experiment_.parameters = names_of(request.variations);
    points_ = points_to_measure(request.variations);
    farthest_ = points_.back();
    for (const NamedPoint& named : request.predictions) {
      asked_.push_back(point_for(experiment_.parameters, named));
      std::ranges::transform(farthest_, asked_.back(), farthest_.begin(), std::ranges::max);
    }
    for (const std::string& name : experiment_.parameters) {
      if (options_.sizes.contains(name)) fail("{} cannot both vary and be fixed by --size", name);
    }
    options_.typical = sizes_at(farthest_);
    kernel_ = Kernel::from_file(file, options_);
    take_guessed_sizes();
  }

  Study run() {
    for (const std::vector<Point>& some : {points_, asked_}) {
      std::ranges::for_each(some, [&](const Point& point) { check_point(point); });
    }
    time_points();
    count_points();
    const bool leaves_cache = explain_caches();
    Study result =
        study(experiment_, {kWorkMetric, /*is_polynomial=*/true,
                            leaves_cache ? kDriftOutOfCache : kDrift, request_.predictions});
    result.warnings.insert(result.warnings.begin(), warnings_.begin(), warnings_.end());
    std::ranges::copy(kernel_->warnings(), std::back_inserter(result.warnings));
    return result;
  }

 private:
  void take_guessed_sizes() {
    std::vector<std::string> guessed = kernel_->open_sizes();
    std::erase_if(guessed,
                  [&](const std::string& name) { return options_.typical.contains(name); });
    if (guessed.empty()) return;
    options_.typical = kernel_->typical_sizes();
    if (options_.typical.empty())
      fail("give {} a value with --size or --typical, or vary it too", listed(guessed));
    warnings_.push_back(fmt::format(
        "{} had no value, and got the guess that a build makes; give one with --typical",
        listed(guessed)));
  }

  Sizes sizes_at(const Point& point) const {
    Sizes sizes = options_.typical;
    for (std::size_t parameter = 0; parameter < point.size(); ++parameter) {
      const std::string& name = experiment_.parameters[parameter];
      const double value = point[parameter];
      if (value != std::round(value) || value < 0 || value > 1e15)
        fail("the size {} cannot be {}", name, value);
      sizes[name] = static_cast<std::int64_t>(value);
    }
    return sizes;
  }

  void check_point(const Point& point) const {
    if (!kernel_->accepts(sizes_at(point)))
      fail("{} does not take {}; `dojo check` lists its requirements", kernel_->name(),
           point_text(experiment_.parameters, point));
  }

  void time_points() {
    std::vector<Sizes> sizes;
    for (const Point& point : points_) {
      sizes.push_back(sizes_at(point));
    }
    const auto times = kernel_->time(sizes, {request_.repeats, options_.seed, sizes_at(farthest_)});
    for (std::size_t number = 0; number < points_.size(); ++number) {
      for (const double seconds : times[number]) {
        experiment_.add(kernel_->name(), "time", points_[number], seconds);
      }
    }
  }

  /// Counting costs nothing, so it reaches as far as the predictions.
  void count_points() {
    constexpr int kSteps = 6;
    std::vector<Point> grid(1);
    for (std::size_t parameter = 0; parameter < farthest_.size(); ++parameter) {
      const std::vector<double>& measured = request_.variations[parameter].values;
      std::set<double> values(measured.begin(), measured.end());
      for (int step = 1; step <= kSteps / std::ssize(farthest_); ++step) {
        values.insert(measured.back() * (step + 1));
      }
      values.insert(farthest_[parameter]);
      std::vector<Point> wider;
      for (const Point& point : grid) {
        for (const double value : values) {
          wider.emplace_back(point).push_back(value);
        }
      }
      grid = wider;
    }
    for (const Point& point : grid) {
      const Sizes sizes = sizes_at(point);
      if (!kernel_->accepts(sizes)) continue;
      const CallCounts counts = kernel_->count(sizes);
      experiment_.add(kernel_->name(), kWorkMetric, point,
                      counts.operations + (kOperationsPerByte * counts.bytes_moved));
    }
  }

  /// Returns whether the farthest point's working set lies beyond a cache that holds the measured.
  bool explain_caches() {
    const auto level_at = [&](const Point& point) {
      const Sizes sizes = sizes_at(point);
      const double bytes = kernel_->accepts(sizes) ? kernel_->count(sizes).argument_bytes : 0;
      return std::ranges::count_if(kernel_->cache_bytes(), [&](std::int64_t cache) {
        return bytes > static_cast<double>(cache);
      });
    };
    const auto level = level_at(farthest_);
    if (level <= level_at(points_.back())) return false;
    const bool is_allowed_for = kernel_->is_local();
    warnings_.push_back(fmt::format("the working set leaves the L{} cache before {}; {}", level,
                                    point_text(experiment_.parameters, farthest_),
                                    is_allowed_for
                                        ? "the points were timed on as much memory to allow for "
                                          "that, so the formula overstates smaller sizes, "
                                          "and data that one call reuses may still cost more"
                                        : "the prediction does not allow for that"));
    return true;
  }

  const ScaleRequest& request_;
  Options options_;
  Experiment experiment_;
  std::vector<Point> points_;
  std::vector<Point> asked_;
  /// The largest value of each parameter, measured or asked for.
  Point farthest_;
  std::optional<Kernel> kernel_;
  std::vector<std::string> warnings_;
};

}  // namespace

Study study_kernel(const std::string& file, const Options& options, const ScaleRequest& request) {
  return KernelScaler(file, options, request).run();
}

}  // namespace dojo::scaling
