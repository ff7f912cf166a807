// Chooses the integers that stand for weights, and the range that an activation's cover.
#pragma once

#include <cstdint>
#include <vector>

#include "support/array.h"

namespace dojo::quantise {

/// Along a product's inputs, this many weights of 4 bits share a scale.
inline constexpr std::int64_t kBlockOfNibbles = 32;

/// The norm of the differences between many numbers, over that of the originals.
class ErrorTally {
 public:
  void add(double original, double changed);
  void add(const Array& original, const Array& changed);
  double error() const;

 private:
  double change_ = 0;
  double size_ = 0;
};

/// They are symmetric: a weight is its code times its scale.
struct RoundedWeights {
  Array codes;
  Array scales;
  /// The norm of the change over that of the weights.
  double error = 0;
};

/// To i8, with a scale for each place along `axis`. None is under `least_share` of the largest.
RoundedWeights round_by_channel(const Array& weights, std::size_t axis, double least_share);
/// To i4, with a scale for each block along `axis`.
RoundedWeights round_by_block(const Array& weights, std::size_t axis);

/// A value is `(code - zero_point) * scale`.
struct Grid {
  float scale = 1;
  std::int64_t zero_point = 0;
};

/// The values that a tensor takes. All samples pass through widen(), and then through count().
class Histogram {
 public:
  void widen(const Array& sample);
  void count(const Array& sample);
  bool is_all_zeros() const { return low_ == high_; }
  /// That of an unsigned type with the least squared error, of those that clip nothing or a little
  /// more each time. Zero is always on it.
  Grid best_grid(Type type) const;

 private:
  double squared_error(const Grid& grid, std::int64_t highest) const;

  double low_ = 0;
  double high_ = 0;
  std::vector<double> counts_ = std::vector<double>(4096);
};

}  // namespace dojo::quantise
