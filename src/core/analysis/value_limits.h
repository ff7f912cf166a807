// How large an integer can be, going by the types of what it reads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/ir/expr.h"

namespace dojo {

struct ValueLimits {
  std::int64_t least;
  std::int64_t most;

  bool fit(Type type) const;
  /// Of 8, 16 or 32 bits.
  Type narrowest_type() const;
  std::int64_t magnitude() const { return std::max(-least, most); }
};

/// Of an i32 value. Arithmetic that might wrap has those of the type.
ValueLimits limits_of_value(const Expr& value);

}  // namespace dojo
