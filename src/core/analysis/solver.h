#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/index.h"

namespace dojo {

enum class Verdict : std::uint8_t { Impossible, Possible, Unknown };

struct Solution {
  Verdict verdict = Verdict::Unknown;
  /// If possible: the variables' values, which may be spurious where variables are multiplied.
  Sizes example;
};

/// Whether the indices can all be non-negative at once. The effort is limited, and answers are
/// remembered.
Solution solve(std::vector<Index> nonnegative);

}  // namespace dojo
