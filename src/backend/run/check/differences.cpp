#include "backend/run/check/differences.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backend/run/check/compare.h"

namespace dojo::check {
namespace {

constexpr double kFar = std::numeric_limits<double>::infinity();
constexpr double kCloseShare = 0.01;
/// A library may be this many times further off than noise has been seen to move an element.
constexpr double kNoiseMargin = 8;

double relative_allowance(Type type) {
  switch (type) {
    case Type::F64: return 0x1p-38;
    case Type::F32: return 0x1p-15;
    case Type::F16: return 0x1p-10;
    case Type::BF16: return 0x1p-7;
    default: return 0;
  }
}

/// Below this, and above its reciprocal, another order of operations may leave the type's range.
double underflow_of(Type type) {
  if (!is_float(type)) return 0;
  return type == Type::F64 ? 1e-280 : 1e-30;
}

double median_size(const Array& array) {
  constexpr std::int64_t kMostSamples = 1021;
  const std::int64_t stride = (array.count() / kMostSamples) | 1;
  std::vector<double> sizes;
  for (std::int64_t position = 0; position < array.count(); position += stride) {
    const double size = std::abs(array.real(position));
    if (size > 0 && size < 1 / underflow_of(array.type())) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + ((std::ssize(sizes) - 1) / 2);
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

}  // namespace

Differences::Differences(std::string name, Array actual, Array expected,
                         const std::optional<Array>& before, const plain::RunResult& run)
    : name_(std::move(name)),
      actual_(std::move(actual)),
      expected_(std::move(expected)),
      left_its_domain_(run.left_its_domain),
      overflowed_(run.overflowed),
      underflowed_(run.underflowed),
      scale_(is_float(expected_.type()) ? median_size(expected_) : 0) {
  const std::int64_t count = expected_.count();
  for (std::int64_t position = 0; position < count; ++position) {
    classify(position, before);
  }
}

double Differences::gap(const Array& other, std::int64_t position) const {
  if (!is_float(other.type())) {
    // Two large integers may be one and the same double.
    if (other.integer(position) == expected_.integer(position)) return 0;
    return std::max(std::abs(other.real(position) - expected_.real(position)), 1.0);
  }
  const double value = other.real(position);
  const double expected = expected_.real(position);
  if (value == expected || (std::isnan(value) && std::isnan(expected))) return 0;
  return std::isfinite(value - expected) ? std::abs(value - expected) : kFar;
}

double Differences::allowance(std::int64_t position) const {
  const double size = std::abs(expected_.real(position));
  if (!std::isfinite(size)) return 0;
  return (relative_allowance(expected_.type()) * (size + scale_)) + underflow_of(expected_.type());
}

double Differences::tolerance(std::int64_t position) const {
  if (movements_.empty()) return allowance(position);
  const Movement& movement = movements_[position];
  // One over a rounding error shrinks under noise, and under less of it may be anything.
  if (2 * movement.shrinkings > observations_) return kFar;
  // A value of which noise leaves no digit may have overflowed.
  const double size = std::abs(expected_.real(position));
  if (movement.farthest > size && gap(actual_, position) == kFar) return kFar;
  return allowance(position) + (kNoiseMargin * movement.farthest);
}

void Differences::classify(std::int64_t position, const std::optional<Array>& before) {
  const double expected = expected_.real(position);
  const double size = std::abs(expected);
  const double least = underflow_of(expected_.type());
  const double off = gap(actual_, position);
  if (!std::isfinite(expected)) {
    // One that the program was given, as a mask's is, does not depend on the order of operations.
    if (left_its_domain_ || (std::isnan(expected) && off > 0)) return;
  } else if (off == kFar && (overflowed_ || underflowed_ || size * least > 1)) {
    return;
  }
  const double allowed = allowance(position);
  if (off > allowed) suspects_.push_back(position);
  const double share = is_float(expected_.type()) && std::isfinite(size) ? kCloseShare : 0;
  if (off > allowed && !(off <= share * (size + scale_))) {
    loose_.push_back(position);
    return;
  }
  ++close_;
  const bool has_changed = !before || gap(*before, position) > 16 * allowed;
  if (std::isfinite(size) && size > least && has_changed) ++telling_;
}

void Differences::observe(const Array& disturbed) {
  if (suspects_.empty()) return;
  movements_.resize(expected_.count());
  ++observations_;
  for (std::int64_t position = 0; position < std::ssize(movements_); ++position) {
    Movement& movement = movements_[position];
    const double moved = gap(disturbed, position);
    movement.second = std::max(movement.second, std::min(movement.farthest, moved));
    movement.farthest = std::max(movement.farthest, moved);
    if (2 * std::abs(disturbed.real(position)) < std::abs(expected_.real(position)))
      ++movement.shrinkings;
  }
  std::erase_if(suspects_, [&](std::int64_t at) { return gap(actual_, at) <= tolerance(at); });
}

void Differences::observe_shaken(const Array& shaken) {
  const auto shows = [&](std::int64_t at) {
    const double moved = gap(shaken, at);
    return moved != kFar && moved > kNoiseMargin * tolerance(at) &&
           gap(actual_, at) <= tolerance(at);
  };
  const auto shown = static_cast<std::int64_t>(std::erase_if(loose_, shows));
  close_ += shown;
  telling_ += shown;
  excuse_chaos(shaken);
}

/// Once errors have grown as large as the values, their spread has a long tail, of which a few
/// runs with noise say nothing.
void Differences::excuse_chaos(const Array& shaken) {
  if (movements_.empty()) return;
  const auto is_unsteady = [&](std::int64_t at) {
    return movements_[at].farthest > allowance(at) + (kCloseShare * std::abs(expected_.real(at)));
  };
  std::int64_t unsteady = 0;
  std::int64_t saturated = 0;
  for (const std::int64_t at : loose_) {
    if (!is_unsteady(at)) continue;
    ++unsteady;
    if (gap(shaken, at) <= kNoiseMargin * tolerance(at)) ++saturated;
  }
  if (2 * saturated > unsteady) std::erase_if(suspects_, is_unsteady);
}

std::optional<std::string> Differences::fault() const {
  // An element that jumped in one run alone crossed a step, such as a tie. Their number estimates
  // how many jumps no run has shown yet (Good and Turing), and a right library may make those.
  std::int64_t lone_jumps = 0;
  for (std::int64_t position = 0; position < std::ssize(movements_); ++position) {
    const Movement& movement = movements_[position];
    if (movement.farthest > allowance(position) + (kNoiseMargin * movement.second)) ++lone_jumps;
  }
  if (suspects() <= 2 * lone_jumps) return std::nullopt;
  const std::int64_t worst = *std::ranges::max_element(
      suspects_, {}, [&](std::int64_t at) { return gap(actual_, at) / tolerance(at); });
  return difference_text(name_, actual_, worst,
                         {expected_.real(worst), expected_.integer(worst), tolerance(worst)});
}

Coverage Differences::coverage() const {
  const std::int64_t count = expected_.count();
  if (3 * std::ssize(loose_) > telling_) return Coverage::Chaotic;
  // Values that diverge may be close at first, before some statements have had an effect.
  const bool has_enough = overflowed_ ? 4 * close_ >= 3 * count : 8 * close_ >= count;
  if (!has_enough) return Coverage::None;
  if (16 * telling_ >= close_) return Coverage::Compared;
  return telling_ == 0 && underflowed_ ? Coverage::None : Coverage::Trivial;
}

}  // namespace dojo::check
