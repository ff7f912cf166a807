// Bounds on what statements write, so that they can be passed over rather than evaluated.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/interpreter/reference/plan.h"

namespace dojo::reference {

/// Both ends are included, and may be infinite.
struct Interval {
  double low = -kUnknown;
  double high = kUnknown;
};

/// The values that each variable may have, or each subscript.
using Box = std::vector<Interval>;

/// Visits each assignment in the steps to a buffer that outlives them, with bounds on the
/// subscripts. `variables` bounds those declared outside the steps.
void for_each_write(std::span<const Step> steps, Box variables,
                    const std::function<void(int buffer, const Box& subscripts)>& visit);

}  // namespace dojo::reference
