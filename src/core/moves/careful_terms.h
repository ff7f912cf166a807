// A careful term, `0 if isnan(v) and ... else v`, is how a gradient drops the NaN of a discarded
// value. It takes four instructions where a plain product takes one.
#pragma once

#include <optional>

#include "core/ir/traverse.h"

namespace dojo {

/// The `v` of a careful term.
std::optional<Expr> plain_term(const Expr& value);

/// The statement's value, with plain terms in each matrix product or convolution. Only terms whose
/// NaN reaches the whole value are changed, so where that is a number, it is the careful one.
Expr with_plain_products(const Assign& statement);

/// Takes `attempt`, and computes `careful` only where that is NaN.
Expr repaired(const Expr& attempt, const Expr& careful);

}  // namespace dojo
