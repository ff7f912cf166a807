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

void fill_with(Poison poison, const Array& array);
/// With bytes that are a NaN in any float type, whatever the type of the array.
void fill_with_nan(const Array& array);
void for_each_holding(Poison poison, const Array& array,
                      const std::function<void(std::int64_t)>& visit);
/// A few positions, from the first to the last, that hold a NaN or an infinity.
std::vector<std::int64_t> some_not_finite(const Array& array);

}  // namespace dojo::check
