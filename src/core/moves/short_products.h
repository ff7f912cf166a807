// Finding the sums that `pair` can take two terms at a time.
#pragma once

#include <optional>
#include <string>

#include "core/ir/program.h"

namespace dojo {

/// An outermost i32 sum, over `index` among others, of a product whose two factors are read along
/// that index and fit 16 bits.
std::optional<Expr> find_short_products(const Assign& statement, const std::string& index);

}  // namespace dojo
