#pragma once

#include <algorithm>
#include <cmath>

namespace dojo::learn {

/// The logarithm of a program's speed, for its loss against the expert's. One that takes a thousand
/// times as long as that earns nothing, like one that fails.
inline double reward_for(double loss) {
  constexpr double kHopeless = 1000;
  return std::max(std::log(kHopeless) - loss, 0.0);
}

}  // namespace dojo::learn
