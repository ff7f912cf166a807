#pragma once

#include <vector>

namespace dojo::cost {

/// `count` places, `bytes` apart.
struct Walk {
  double bytes = 0;
  double count = 1;
};

/// The memory that nested walks touch: some rows of equal length.
struct Footprint {
  double rows = 1;
  double row_bytes = 0;
  double lines = 0;
  /// How much of a cache it takes. Rows that are a power of two apart crowd into a few sets, and
  /// so take more than their own bytes.
  double room = 0;
};

/// No more is touched than an array of `array_bytes` has.
Footprint footprint_of(std::vector<Walk> walks, double element_bytes, double array_bytes,
                       double line_bytes);

}  // namespace dojo::cost
