#pragma once

#include <cstdint>

#include "core/analysis/facts.h"

namespace dojo {

/// Which parts can be reached when a unit-step range is run in groups of some size.
struct Tails {
  bool has_whole_groups = false;
  bool has_tail = false;
  /// The tail's length wherever there is one, or 0 if that varies.
  std::int64_t fixed_length = 0;
  /// The tail's length here and now, which is 0 for an empty range.
  Index length;
};

Tails tails_of(const Range& range, std::int64_t group, const Facts& facts);

}  // namespace dojo
