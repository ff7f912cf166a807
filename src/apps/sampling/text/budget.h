#pragma once

#include <cstddef>

#include "support/error.h"

namespace dojo::sampling {

/// A short schema or pattern can stand for a vast grammar. This bounds the time and memory of
/// finding that out.
class Budget {
 public:
  /// A step is some tens of nanoseconds, or a few bytes that are kept.
  void spend(std::size_t steps) {
    if (steps > left_) fail("it is too complex: it takes more than {} steps to compile", kSteps);
    left_ -= steps;
  }

 private:
  static constexpr std::size_t kSteps = 20'000'000;
  std::size_t left_ = kSteps;
};

}  // namespace dojo::sampling
