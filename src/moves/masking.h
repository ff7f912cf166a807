// Values that are switched off in part of an index's range, as under a causal mask.
#pragma once

#include <optional>

#include "analysis/facts.h"
#include "ir/expr.h"

namespace dojo {

/// A value seen as `live if condition else masked`, where only `live` changes along a range.
struct Masking {
  /// The part of the range in which the value is live.
  Range range;
  Expr condition;
  Expr live;
  Expr masked;
};

/// Uses `exp(-inf - t) == (0 if t > -inf else nan)`, which is exact. Unless `strict`, it also drops
/// a factor of a masked zero, which loses only that factor's own NaN or infinity.
std::optional<Masking> find_masking(const Expr& value, const Range& range, const Facts& outside,
                                    bool strict);

/// Whether the value is always zero or NaN, so that a sum of its copies is the value itself.
bool vanishes(const Expr& value);

}  // namespace dojo
