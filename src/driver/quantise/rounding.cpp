#include "driver/quantise/rounding.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "support/error.h"

namespace dojo::quantise {
namespace {

/// Says which scale the weight at each position has.
using Owner = std::function<std::int64_t(std::int64_t position)>;

/// Tinier numbers round to 0, which keeps a scale from being subnormal.
float usable_scale(double scale) {
  return std::abs(scale) < std::numeric_limits<float>::min() ? 1 : static_cast<float>(scale);
}

std::int64_t elements_after(const Array& array, std::size_t axis) {
  return std::reduce(array.shape().begin() + static_cast<std::ptrdiff_t>(axis) + 1,
                     array.shape().end(), std::int64_t{1}, std::multiplies());
}

/// Each scale takes the weight that is farthest from 0 to the code `extreme`, whatever its sign if
/// that is negative.
RoundedWeights round_weights(const Array& weights, Type type, std::int64_t extreme,
                             const std::vector<std::int64_t>& scales_shape, double least_share,
                             const Owner& owner) {
  RoundedWeights rounded{Array(type, weights.shape()), Array::zeros(Type::F32, scales_shape)};
  const Array& scales = rounded.scales;
  const std::int64_t count = weights.count();
  double largest = 0;
  for (std::int64_t position = 0; position < count; ++position) {
    const double weight = weights.real(position);
    if (!std::isfinite(weight)) fail("its element {} is {}", position, weight);
    largest = std::max(largest, std::abs(weight));
    if (std::abs(weight) > std::abs(scales.real(owner(position))))
      scales.set_real(owner(position), extreme < 0 ? weight : std::abs(weight));
  }
  for (std::int64_t number = 0; number < scales.count(); ++number) {
    const double own = scales.real(number);
    const double reach = std::copysign(std::max(std::abs(own), largest * least_share), own);
    scales.set_real(number, usable_scale(reach / static_cast<double>(extreme)));
  }
  ErrorTally tally;
  for (std::int64_t position = 0; position < count; ++position) {
    const double weight = weights.real(position);
    const double scale = scales.real(owner(position));
    rounded.codes.set_real(position, std::nearbyint(weight / scale));
    tally.add(weight, rounded.codes.real(position) * scale);
  }
  rounded.error = tally.error();
  return rounded;
}

}  // namespace

void ErrorTally::add(double original, double changed) {
  change_ += std::pow(changed - original, 2);
  size_ += std::pow(original, 2);
}

void ErrorTally::add(const Array& original, const Array& changed) {
  const std::int64_t count = original.count();
  for (std::int64_t position = 0; position < count; ++position) {
    add(original.real(position), changed.real(position));
  }
}

double ErrorTally::error() const { return change_ == 0 ? 0 : std::sqrt(change_ / size_); }

RoundedWeights round_by_channel(const Array& weights, std::size_t axis, double least_share) {
  const std::int64_t channels = weights.shape()[axis];
  const std::int64_t inner = elements_after(weights, axis);
  return round_weights(weights, Type::I8, highest_integer(Type::I8), {channels}, least_share,
                       [=](std::int64_t position) { return position / inner % channels; });
}

RoundedWeights round_by_block(const Array& weights, std::size_t axis) {
  std::vector<std::int64_t> shape = weights.shape();
  const std::int64_t length = shape[axis];
  const std::int64_t blocks = shape[axis] = (length + kBlockOfNibbles - 1) / kBlockOfNibbles;
  const std::int64_t inner = elements_after(weights, axis);
  return round_weights(weights, Type::I4, lowest_integer(Type::I4), shape, 0,
                       [=](std::int64_t position) {
                         const std::int64_t outer = position / inner / length;
                         const std::int64_t block = position / inner % length / kBlockOfNibbles;
                         return (((outer * blocks) + block) * inner) + (position % inner);
                       });
}

void Histogram::widen(const Array& sample) {
  const std::int64_t count = sample.count();
  for (std::int64_t position = 0; position < count; ++position) {
    const double value = sample.real(position);
    if (!std::isfinite(value)) fail("it holds {}", value);
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }
}

void Histogram::count(const Array& sample) {
  const auto last = static_cast<double>(counts_.size() - 1);
  const std::int64_t elements = sample.count();
  for (std::int64_t position = 0; position < elements; ++position) {
    const double value = sample.real(position);
    // Zeros are exact on any grid, and after a ReLU they are most of the values.
    if (value == 0) continue;
    counts_[std::lround(std::clamp((value - low_) / (high_ - low_), 0.0, 1.0) * last)] += 1;
  }
}

double Histogram::squared_error(const Grid& grid, std::int64_t highest) const {
  const double least = static_cast<double>(-grid.zero_point) * grid.scale;
  const double most = static_cast<double>(highest - grid.zero_point) * grid.scale;
  const double step = (high_ - low_) / static_cast<double>(counts_.size() - 1);
  double error = 0;
  for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
    const double value = low_ + (step * static_cast<double>(bin));
    const double rounded = std::clamp(std::nearbyint(value / grid.scale) * grid.scale, least, most);
    error += counts_[bin] * std::pow(rounded - value, 2);
  }
  return error;
}

Grid Histogram::best_grid(Type type) const {
  constexpr int kTries = 60;
  constexpr double kShrinking = 0.95;
  const std::int64_t highest = highest_integer(type);
  Grid best;
  double least_error = std::numeric_limits<double>::infinity();
  for (int tried = 0; tried < kTries; ++tried) {
    const double reach = std::max(-low_, high_) * std::pow(kShrinking, tried);
    const double low = std::max(low_, -reach);
    const float scale = usable_scale((std::min(high_, reach) - low) / static_cast<double>(highest));
    const Grid grid{scale, std::lround(-low / scale)};
    if (const double error = squared_error(grid, highest); error < least_error) {
      best = grid;
      least_error = error;
    }
  }
  return best;
}

}  // namespace dojo::quantise
