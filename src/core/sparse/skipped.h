#pragma once

#include <optional>

#include "core/ir/program.h"
#include "core/sparse/array.h"

namespace dojo::sparse {

/// Makes the one sum of `x * matrix[feature, term]` NaN wherever a block that is not stored meets
/// an `x` that is infinite or NaN, as the dense product is. The result reads the arrays that
/// lower_to_blocks() then adds. Nothing if finding those would take as long as the dense product.
std::optional<Program> with_skipped_nans(Program kernel, const SparseArray& matrix);

}  // namespace dojo::sparse
