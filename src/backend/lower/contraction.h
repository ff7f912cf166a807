// Which products are rounded before they are added.
#pragma once

#include "core/ir/program.h"

namespace dojo::lowering {

/// Lowering fuses the product of each `t += a * b`, and no other. But if the kernel has set `t` and
/// no loop repeats the addition, as in `t = c * d` and then `t += a * b`, this is no reduction, and
/// equal products must cancel. Such a term becomes `(a * b) ** 1`, which is not fused.
Program with_lone_products_rounded(Program program);

}  // namespace dojo::lowering
