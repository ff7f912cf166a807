#pragma once

#include <cstdint>

namespace dojo::check {

/// SplitMix64. Unlike the standard distributions, it gives the same values with every compiler.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31U);
  }
  /// In `0..count`, which is not empty.
  std::int64_t below(std::int64_t count) {
    return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(count));
  }
  double between(double low, double high) {
    return low + ((high - low) * static_cast<double>(bits() >> 11U) * 0x1p-53);
  }
  template <class Items>
  auto one_of(const Items& items) {
    return items[below(static_cast<std::int64_t>(items.size()))];
  }

 private:
  std::uint64_t state_;
};

}  // namespace dojo::check
