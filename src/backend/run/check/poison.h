// Finds the elements of an output that a call did not write, or wrote from what it did not.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/array.h"

namespace dojo::check {

/// A right kernel may write any bits, so an element is unwritten only if it keeps both poisons.
enum class Poison : std::uint8_t {
  First,  ///< A NaN in a float, which spreads to whatever is computed from it.
  Second,
};

/// What a workspace holds before a call, read as any float type.
enum class Stale : std::uint8_t {
  Nan,    ///< It shows even in a product with 0.
  Large,  ///< It shows where code repairs results that are not finite.
};

void fill_with(Poison poison, const Array& array);
void fill_with(Stale stale, const Array& array);
void for_each_holding(Poison poison, const Array& array,
                      const std::function<void(std::int64_t)>& visit);
/// A few positions, from the first to the last, that hold a NaN or an infinity.
std::vector<std::int64_t> some_not_finite(const Array& array);

}  // namespace dojo::check
