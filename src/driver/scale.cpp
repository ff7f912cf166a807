#include "driver/scale.h"

#include <algorithm>
#include <cmath>

#include "driver/bench.h"
#include "driver/model_bench.h"
#include "driver/model_source.h"
#include "driver/rotation.h"
#include "run/check.h"
#include "support/text.h"
#include "support/worker.h"

namespace dojo {
namespace {

constexpr const char* kWorkMetric = "work and traffic";
/// A core does about this many operations in the time that it takes to fetch a byte.
constexpr double kOperationsPerByte = 4;
/// How far the suite's kernels stray from their counts, for each doubling of the work.
constexpr double kDrift = 0.02;
constexpr double kDriftOutOfCache = 0.04;

class KernelScaler {
 public:
  KernelScaler(const Source& source, const Options& options, const ScaleRequest& request)
      : request_(request), options_(options) {
    experiment_.source = source.file;
    experiment_.parameters = scaling::names_of(request.variations);
    points_ = scaling::points_to_measure(request.variations);
    farthest_ = points_.back();
    for (const scaling::NamedPoint& named : request.predictions) {
      asked_.push_back(scaling::point_for(experiment_.parameters, named));
      std::ranges::transform(farthest_, asked_.back(), farthest_.begin(), std::ranges::max);
    }
    choose_sizes(source);
    built_ = build(source, options_);
    require_real_times(venue_of(built_.target), "time " + built_.name);
    if (built_.model) options_.typical = built_.model->typical;
  }

  scaling::Study run() {
    for (const std::vector<scaling::Point>& some : {points_, asked_}) {
      std::ranges::for_each(some, [&](const scaling::Point& point) { check_point(point); });
    }
    time_points();
    count_points();
    const bool leaves_cache = explain_caches();
    scaling::Study study = scaling::study(
        experiment_, {kWorkMetric, /*is_polynomial=*/true, leaves_cache ? kDriftOutOfCache : kDrift,
                      request_.predictions});
    study.warnings.insert(study.warnings.begin(), warnings_.begin(), warnings_.end());
    std::ranges::copy(built_.artifacts.warnings, std::back_inserter(study.warnings));
    return study;
  }

 private:
  void choose_sizes(const Source& source) {
    for (const std::string& name : experiment_.parameters) {
      if (options_.sizes.contains(name)) fail("{} cannot both vary and be fixed by --size", name);
    }
    options_.typical = sizes_at(farthest_);
    const bool model = is_model(source, options_);
    const Program program =
        model ? read_interface(source, options_) : read_kernel(source, options_);
    std::vector<std::string> guessed = program.all_sizes();
    std::erase_if(guessed,
                  [&](const std::string& name) { return options_.typical.contains(name); });
    if (guessed.empty()) return;
    if (!model) fail("give {} a value with --size or --typical, or vary it too", listed(guessed));
    warnings_.push_back(fmt::format(
        "{} had no value, and got the guess that a build makes; give one with --typical",
        listed(guessed)));
  }

  Sizes sizes_at(const scaling::Point& point) const {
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

  void check_point(const scaling::Point& point) const {
    if (!accepts(built_.program, sizes_at(point)))
      fail("{} does not take {}; `dojo check` lists its requirements", built_.name,
           scaling::point_text(experiment_.parameters, point));
  }

  void time_points() {
    const Library library = load(built_);
    std::vector<Rotation> rotations;
    Rotation::Pool pool;
    for (const scaling::Point& point : points_) {
      const Sizes sizes = sizes_at(point);
      if (bytes_of_arguments(built_.program, sizes) >
          static_cast<double>(physical_memory_bytes()) / 8)
        fail("the arrays at {} are too large to time here; vary smaller sizes",
             scaling::point_text(experiment_.parameters, point));
      const Arguments arguments = built_.model
                                      ? plausible_arguments(built_.program, sizes, options_.seed)
                                      : make_arguments(built_.program, sizes, options_.seed);
      rotations.emplace_back(library, arguments, sizes_at(farthest_), built_.target, pool);
    }
    // Each round goes through all the points, so that a slow spell does not fall on one.
    for (int round = 0; round < request_.repeats; ++round) {
      for (std::size_t number = 0; number < points_.size(); ++number) {
        experiment_.add(built_.name, "time", points_[number], rotations[number].seconds_per_call());
      }
    }
  }

  /// Counting costs nothing, so it reaches as far as the predictions.
  void count_points() {
    constexpr int kSteps = 6;
    std::vector<scaling::Point> grid(1);
    for (std::size_t parameter = 0; parameter < farthest_.size(); ++parameter) {
      const std::vector<double>& measured = request_.variations[parameter].values;
      std::set<double> values(measured.begin(), measured.end());
      for (int step = 1; step <= kSteps / std::ssize(farthest_); ++step) {
        values.insert(measured.back() * (step + 1));
      }
      values.insert(farthest_[parameter]);
      std::vector<scaling::Point> wider;
      for (const scaling::Point& point : grid) {
        for (const double value : values) {
          wider.emplace_back(point).push_back(value);
        }
      }
      grid = wider;
    }
    for (const scaling::Point& point : grid) {
      const Sizes sizes = sizes_at(point);
      if (!accepts(built_.program, sizes)) continue;
      const Work work =
          built_.model ? work_of(*built_.model, sizes) : count_work(built_.program, sizes);
      experiment_.add(
          built_.name, kWorkMetric, point,
          work.operations + (kOperationsPerByte * (work.bytes_read + work.bytes_written)));
    }
  }

  /// Returns whether the farthest point's working set lies beyond a cache that holds the measured.
  bool explain_caches() {
    const auto level_at = [&](const scaling::Point& point) {
      const double bytes = bytes_of_arguments(built_.program, sizes_at(point));
      const Target& target = built_.target;
      return std::ranges::count_if(
          std::array{target.l1_bytes, target.l2_bytes, target.l3_bytes},
          [&](std::int64_t cache) { return bytes > static_cast<double>(cache); });
    };
    const auto level = level_at(farthest_);
    if (level == level_at(points_.back()) || built_.target.is_gpu()) return false;
    const bool is_allowed_for = venue_of(built_.target).is_this_process();
    warnings_.push_back(fmt::format("the working set leaves the L{} cache before {}; {}", level,
                                    scaling::point_text(experiment_.parameters, farthest_),
                                    is_allowed_for
                                        ? "the points were timed on as much memory to allow for "
                                          "that, so the formula overstates smaller sizes, "
                                          "and data that one call reuses may still cost more"
                                        : "the prediction does not allow for that"));
    return true;
  }

  const ScaleRequest& request_;
  Options options_;
  scaling::Experiment experiment_;
  std::vector<scaling::Point> points_;
  std::vector<scaling::Point> asked_;
  /// The largest value of each parameter, measured or asked for.
  scaling::Point farthest_;
  Build built_;
  std::vector<std::string> warnings_;
};

}  // namespace

scaling::Study study_scaling(const Source& source, const Options& options,
                             const ScaleRequest& request) {
  return KernelScaler(source, options, request).run();
}

}  // namespace dojo
