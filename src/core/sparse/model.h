#pragma once

#include "core/ir/execution_plan.h"

namespace dojo::sparse {

/// Of a block that is worth skipping.
inline constexpr std::int64_t kFewestFeatures = 4;

/// Stores only the live blocks of each constant that a step multiplies by, if that will be faster
/// with registers of `vector_bytes`. The subscripts of the new kernels are yet to be made safe.
void skip_zero_blocks(ExecutionPlan& model, int vector_bytes);

}  // namespace dojo::sparse
