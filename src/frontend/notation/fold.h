#pragma once

#include <optional>
#include <vector>

#include "core/ir/expr.h"

namespace dojo::notation {

/// The value of arithmetic on I64 or F64 constants; nothing for any other operation. An integer
/// that overflows is an error, since the user who writes `10 ** 20` does not mean it to wrap.
std::optional<Expr> fold(Op op, const std::vector<Expr>& operands, Location location);

}  // namespace dojo::notation
