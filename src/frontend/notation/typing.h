// The notation's rules for types: what converts to what, and what each operation takes.
#pragma once

#include <string>
#include <vector>

#include "core/ir/expr.h"

namespace dojo::notation {

struct Value {
  Expr expr;
  /// Made of literals, sizes and indices alone, so it takes the type of what it meets.
  bool weak = false;
};

/// A real or a complex value. The parts of a complex one are floats of one type.
struct Number {
  Value real;
  std::optional<Value> imaginary;
};

/// Brings the operands to one type by NumPy's rules. Weak constants are folded.
Value operate_on(Op op, const std::vector<Value>& operands, Location location);

Value reduce_over(Reduction reduction, std::vector<Range> ranges, const Value& body);

/// The value in the compute type of `stored`, as assigning it to the array `name` converts it.
Expr assigned(const Value& value, Type stored, const std::string& name, Location location);

/// Whether the value is other than zero.
Expr truth_of(const Value& value);

std::vector<std::string> type_names();

}  // namespace dojo::notation
