// Where an operand's elements lie.
#pragma once

#include "binding/operand.h"

namespace dojo::python {

/// Whether a kernel can use the memory as it is: dense, row-major and aligned to its elements.
bool is_usable_in_place(const Operand& operand);

/// Whether the spans of memory that two operands reach have a byte in common.
bool may_overlap(const Operand& a, const Operand& b);

/// Whether several elements are one place in memory, as after broadcasting.
bool repeats_elements(const Operand& operand);

}  // namespace dojo::python
