#pragma once

#include "apps/checkpoint/checkpoint.h"

namespace dojo::checkpoint {

/// An array of floats as F32.
Array widened(const Array& floats);
Array transposed(const Array& matrix);
/// The matrix's values, as F32.
Array dequantised(const GroupedMatrix& matrix);

}  // namespace dojo::checkpoint
