#include "backend/run/check/sampler.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/interpreter/memory.h"

namespace dojo::check {
namespace {

constexpr std::int64_t kSegmentLength = 128;
constexpr std::int64_t kShortestGoodSegment = 16;
constexpr std::int64_t kMostCorners = 64;
constexpr std::int64_t kMostEdgeDraws = 4096;
/// How far from an end the tail of a register tile may start.
constexpr std::int64_t kTailLength = 16;

std::size_t segment_axis(const std::vector<std::int64_t>& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] >= kShortestGoodSegment) return axis;
  }
  return std::ranges::max_element(shape) - shape.begin();
}

}  // namespace

Sampler::Sampler(std::vector<std::int64_t> shape, std::uint64_t seed)
    : shape_(std::move(shape)), random_(seed) {
  if (shape_.empty()) shape_.push_back(1);
  axis_ = segment_axis(shape_);
  grid_ = shape_;
  grid_[axis_] = (shape_[axis_] + kSegmentLength - 1) / kSegmentLength;
  for (const std::int64_t extent : grid_) {
    left_ *= extent;
  }
  taken_.resize(left_);
  if (left_ == 0) return;

  // Steps in the golden ratio spread evenly at every length, and a coprime one reaches every cell.
  sweep_ = random_.below(left_);
  sweep_step_ = static_cast<std::int64_t>(static_cast<double>(left_) / std::numbers::phi);
  while (std::gcd(sweep_step_, left_) != 1) {
    ++sweep_step_;
  }
}

std::int64_t Sampler::edge_cell() {
  std::int64_t cell = 0;
  std::int64_t corner = edges_drawn_++;
  const bool is_corner = corner < kMostCorners;
  for (const std::int64_t extent : grid_) {
    const std::int64_t last = extent - 1;
    std::int64_t index = corner % 2 == 0 ? last : 0;
    if (extent > 1) corner /= 2;
    if (!is_corner) {
      const std::int64_t tail = last - random_.below(std::min(extent, kTailLength));
      const std::int64_t anywhere = random_.below(extent);
      index = random_.one_of(std::array<std::int64_t, 5>{0, last, tail, anywhere, anywhere});
    }
    cell = (cell * extent) + index;
  }
  return cell;
}

std::optional<reference::Segment> Sampler::next() {
  while (left_ > 0) {
    edge_is_next_ =
        edges_drawn_ < kMostCorners || (!edge_is_next_ && edges_drawn_ < kMostEdgeDraws);
    if (!edge_is_next_) sweep_ = (sweep_ + sweep_step_) % std::ssize(taken_);
    const std::int64_t cell = edge_is_next_ ? edge_cell() : sweep_;
    if (taken_[cell]) continue;
    taken_[cell] = true;
    --left_;
    return segment_of(cell);
  }
  return std::nullopt;
}

reference::Segment Sampler::segment_of(std::int64_t cell) const {
  std::vector<std::int64_t> start = subscripts_of(cell, grid_);
  start[axis_] *= kSegmentLength;
  reference::Segment segment;
  segment.count = static_cast<int>(std::min(kSegmentLength, shape_[axis_] - start[axis_]));
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    segment.first = (segment.first * shape_[axis]) + start[axis];
    if (axis > axis_) segment.stride *= shape_[axis];
  }
  return segment;
}

}  // namespace dojo::check
