#include "tune/expert/time_tiles.h"

#include <algorithm>
#include <cmath>

namespace dojo::expert {
namespace {

/// Beyond this, the traffic that is left to save is too little to notice.
constexpr double kMostTiledSteps = 16;
/// A line's bands stay in the first cache, where only the start and end of a pass cost anything.
constexpr double kMostStepsOnALine = 64;
/// If a front of whole rows holds fewer steps, the rows are cut.
constexpr double kFewestStepsOfAFront = 3;
constexpr std::int64_t kRowsInAStride = 16;
constexpr double kPointsWorthThreads = 16'384;
/// Where a band's rows are as short as this, their ends cost more than the cache saves.
constexpr double kShortestBandedRow = 512;

class TilePlanner {
 public:
  TilePlanner(const Player& player, const Grid& grid, const std::string& time)
      : player_(player),
        grid_(grid),
        time_(time),
        all_steps_(player.likely_extent(player.loop(time).range, player.facts_at(time).ranges())),
        first_cache_(static_cast<double>(player.target().l1_bytes)),
        budget_(static_cast<double>(player.target().l2_bytes) / 2),
        threads_(grid.points() >= kPointsWorthThreads || grid.is_guess() ? player.target().threads
                                                                         : 1) {}

  std::optional<TimeTiles> plan() const {
    if (!grid_.axes.front().insets) return std::nullopt;
    const bool is_small = !grid_.is_guess() && grid_.bytes() <= first_cache_ && threads_ == 1;
    const double other_cost = grid_.bytes() > 4 * budget_ ? 2 : 1.2;
    if (!player_.choose_whether("time_tiles " + time_, !is_small, other_cost)) return std::nullopt;

    const std::string axis = player_.choose("band_axis " + time_, band_axes());
    if (axis == "none") return single_front();
    if (axis == "1") return bands_across_rows();
    return grid_.axes.size() == 1 ? bands_of_a_line() : bands_of_rows();
  }

 private:
  /// The rule's comes first.
  std::vector<Alternative> band_axes() const {
    if (grid_.axes.size() == 1) return {{"0"}};
    const std::string whole_rows = threads_ == 1 ? "none" : "0";
    if (!grid_.axes[1].insets || grid_.has_boundaries) return {{whole_rows}};
    if (steps_of_front(grid_.bytes(1), budget_) < std::min(kFewestStepsOfAFront, all_steps_)) {
      return {{"1"}, {whole_rows, 1.2}};
    }
    if (grid_.axes.size() == 2 && grid_.axes[1].extent < kShortestBandedRow) {
      return {{whole_rows}};
    }
    return {{whole_rows}, {"1", 1.1}};
  }

  double slope(std::size_t axis) const {
    return std::max(static_cast<double>(grid_.axes[axis].insets->slope), 1.0);
  }

  /// A front holds the rows between its first step and its last, and those just around them.
  double steps_of_front(double row_bytes, double cache) const {
    return std::floor(cache / row_bytes / slope(0)) - 1;
  }

  /// Rows too large for the second cache are kept in a share of the third.
  double steps_of_whole_rows() const {
    const double steps = steps_of_front(grid_.bytes(1), budget_);
    const double third = static_cast<double>(player_.target().l3_bytes) / (2 * threads_);
    return steps >= 2 ? steps : steps_of_front(grid_.bytes(1), third);
  }

  /// At most `most`, and such that the last pass is about as long as the others.
  std::int64_t choose_steps(double most) const {
    most = std::clamp(std::floor(most), 1.0, all_steps_);
    const bool is_guess = player_.is_guess(player_.loop(time_).range.extent());
    const double even = is_guess ? most : std::ceil(all_steps_ / std::ceil(all_steps_ / most));
    const auto rule = static_cast<std::int64_t>(even);
    const auto all = static_cast<std::int64_t>(all_steps_);
    return player_.choose_number("steps " + time_, rule, {rule / 2, std::min(2 * rule, all)});
  }

  /// At most about `most`, and such that each thread has as many bands as the others.
  double even_band(std::size_t axis, double most) const {
    const GridAxis& along = grid_.axes[axis];
    const double extent = along.extent + (2 * slope(axis));
    if (along.is_guess && axis + 1 == grid_.axes.size()) return most;
    const double fewest_rounds = along.is_guess && threads_ > 1 ? 2 : 1;
    const double rounds = std::max(std::ceil(along.extent / (most * threads_)), fewest_rounds);
    return std::ceil((along.is_guess ? along.extent : extent) / (rounds * threads_));
  }

  /// A step that takes several rows in turn finds the rows around each in the first cache.
  std::int64_t choose_stride(const TimeTiles& tiles) const {
    if (tiles.steps == 1) return 1;
    const double row_bytes = tiles.band_axis == 1
                                 ? grid_.bytes(2) * static_cast<double>(tiles.band_size)
                                 : grid_.bytes(1);
    const bool helps = row_bytes * (slope(0) + 1) <= first_cache_;
    return player_.choose_number("stride " + time_, helps ? kRowsInAStride : 1,
                                 {1, kRowsInAStride});
  }

  /// Nothing if bands that are wide enough for one step would leave threads idle.
  std::optional<TimeTiles> in_bands(std::size_t axis, double size, double most_steps) const {
    const Insets& insets = *grid_.axes[axis].insets;
    if (size < static_cast<double>(2 * insets.deepest(1))) return std::nullopt;
    TimeTiles tiles{choose_steps(most_steps), axis};
    const auto rule = static_cast<std::int64_t>(size);
    tiles.band_size = std::max(player_.choose_number("band " + time_, rule, {rule / 2, 2 * rule}),
                               2 * insets.deepest(tiles.steps));
    tiles.is_shared = threads_ > 1;
    const double band_bytes =
        grid_.bytes() / grid_.axes[axis].extent * static_cast<double>(tiles.band_size);
    tiles.has_front =
        grid_.axes.size() > 1 &&
        player_.choose_whether("front " + time_, grid_.is_guess() || band_bytes > budget_, 1.2);
    if (tiles.has_front) tiles.stride = choose_stride(tiles);
    return tiles;
  }

  TimeTiles single_front() const {
    const bool is_cached = !grid_.is_guess() && grid_.bytes() <= budget_;
    TimeTiles tiles{choose_steps(is_cached ? 1 : std::min(steps_of_whole_rows(), kMostTiledSteps))};
    tiles.stride = choose_stride(tiles);
    return tiles;
  }

  std::optional<TimeTiles> bands_of_a_line() const {
    const double size = even_band(0, std::floor(0.7 * first_cache_ / grid_.point_bytes));
    return in_bands(0, size, std::min(size / (16 * slope(0)), kMostStepsOnALine));
  }

  std::optional<TimeTiles> bands_of_rows() const {
    const double size = even_band(0, grid_.axes[0].extent);
    const double steps = std::min({steps_of_whole_rows(), size / (4 * slope(0)), kMostTiledSteps});
    return in_bands(0, size, steps);
  }

  /// More steps need a deeper front and wider bands, and the cache holds the product.
  std::optional<TimeTiles> bands_across_rows() const {
    const auto widest = [&](double steps) {
      return std::floor(budget_ / (grid_.bytes(2) * slope(0) * (steps + 1)));
    };
    const auto narrowest = [&](double steps) {
      return std::max(2 * slope(1) * steps, grid_.axes.size() == 2 ? kShortestBandedRow : 1);
    };
    double steps = std::min(kMostTiledSteps, all_steps_);
    while (steps > 2 && even_band(1, std::max(widest(steps), 1.0)) < narrowest(steps)) {
      --steps;
    }
    return in_bands(1, even_band(1, std::max(widest(steps), narrowest(steps))), steps);
  }

  const Player& player_;
  const Grid& grid_;
  const std::string& time_;
  double all_steps_;
  double first_cache_;
  /// The part of the second cache that a tile may fill.
  double budget_;
  double threads_;
};

}  // namespace

std::optional<TimeTiles> plan_time_tiles(const Player& player, const Grid& grid,
                                         const std::string& time) {
  return TilePlanner(player, grid, time).plan();
}

}  // namespace dojo::expert
