// Values that are switched off in part of an index's range, as under a causal mask.
#pragma once

#include <optional>

#include "core/analysis/facts.h"
#include "core/ir/expr.h"

namespace dojo {

/// A value seen as `live if condition else masked`.
struct Masking {
  /// The part of the range in which the value is live.
  Range range;
  Expr condition;
  Expr live;
  /// It changes along the range only through the factors of a zero.
  Expr masked;
};

/// Uses `exp(-inf - t) == (0 if t > -inf else nan)`, which is exact. With `must_be_steady`, the
/// masked value does not change along the range at all.
std::optional<Masking> find_masking(const Expr& value, const Range& range, const Facts& outside,
                                    bool must_be_steady);

/// A product with a zero, taken apart. It is `steady`, unless one of the `changing` is NaN.
struct ZeroProduct {
  Expr steady;
  /// `0 * f` for each factor that changes along the index, and `0 / f` for each such divisor.
  std::vector<Expr> changing;
};

/// `steady` still depends on the index if the value is no such product.
ZeroProduct split_zero_product(const Expr& value, const std::string& index);

/// Whether the value is always zero or NaN, so that a sum of its copies is the value itself.
bool vanishes(const Expr& value);

}  // namespace dojo
