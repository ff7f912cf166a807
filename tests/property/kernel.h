#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/ir/index.h"

namespace dojo::property {

/// What an input may hold.
struct Contents {
  enum class Kind : std::uint8_t {
    Small,          ///< Whole numbers within kSmall of 0
    Special,        ///< Those, and a few NaNs and infinities
    Any,            ///< Any value of an integer type
    Indices,        ///< From 0 to the limit
    SortedIndices,  ///< Likewise, in order
  };
  static constexpr int kSmall = 3;

  Kind kind = Kind::Small;
  /// For each trial.
  std::vector<std::int64_t> limits;
};

/// A random program, and what it takes to run it and judge the outcome.
struct Kernel {
  std::string source;
  /// The values of the open sizes for each call. There is at least one.
  std::vector<Sizes> trials;
  std::map<std::string, Contents> inputs;
  /// How far two right values of an output's element may be apart; 0 if not listed.
  std::map<std::string, double> tolerances;
};

Kernel random_kernel(std::uint64_t seed, bool has_nibbles = false);

}  // namespace dojo::property
