// An operand that a window slides over, as a function of places in the array that it reads.
#pragma once

#include <optional>
#include <vector>

#include "core/analysis/facts.h"
#include "core/ir/traverse.h"

namespace dojo {

struct WindowedOperand {
  /// In terms of `ranges`, which cover all the places that the window reaches.
  Expr value;
  std::vector<Range> ranges;
  /// The place along each of those, in the old indices.
  std::vector<Index> subscripts;
};

/// `value` reads `access` throughout `ranges`. Nothing unless several of those move one subscript,
/// and the subscripts alone tell the value. The new ranges have none of the names `taken`.
std::optional<WindowedOperand> restate_window(const Expr& value, const Access& access,
                                              const std::vector<Range>& ranges,
                                              const Facts& outside, Names taken);

}  // namespace dojo
