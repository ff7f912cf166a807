#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/run/check/random.h"
#include "core/interpreter/reference/reference.h"

namespace dojo::check {

/// Gives every element of an array once, in segments, so ordered that any first part is a good
/// sample: the corners, then segments on or near the edges in turn with an even sweep of the rest.
class Sampler {
 public:
  Sampler(std::vector<std::int64_t> shape, std::uint64_t seed);
  std::optional<reference::Segment> next();

 private:
  std::int64_t edge_cell();
  reference::Segment segment_of(std::int64_t cell) const;

  std::vector<std::int64_t> shape_;
  /// Segments run along this axis. The grid is the shape, counted there in segments.
  std::size_t axis_ = 0;
  std::vector<std::int64_t> grid_;
  std::vector<bool> taken_;
  std::int64_t left_ = 1;
  std::int64_t edges_drawn_ = 0;
  bool edge_is_next_ = false;
  std::int64_t sweep_ = 0;
  std::int64_t sweep_step_ = 1;
  Random random_;
};

}  // namespace dojo::check
