// What the printer and the reader of the notation must agree on.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/expr.h"

namespace dojo {

/// Python's, loosest first.
enum class Precedence : std::uint8_t {
  // clang-format off
  Conditional, Or, And, Not, Comparison, BitOr, BitXor, BitAnd, Shift, Sum, Product, Unary, Power,
  Primary,
  // clang-format on
};

Precedence tighter(Precedence precedence);

struct Operator {
  Op op;
  std::string_view symbol;
  Precedence precedence;
};

/// The prefix and infix operators. All other operations but Select are written as functions.
std::span<const Operator> operators();
/// Null if the operation has no symbol.
const Operator* operator_for(Op op);

/// Whether integer operands become `f64` first. Rounding leaves them as they are.
bool makes_integers_real(Op op);

/// The index that `t: f32[N, M] = 0` gives to one dimension.
std::string fill_index(std::size_t dimension);

std::string comma_separated(const std::vector<std::string>& items);

/// Makes names unique: `c`, then `c_2`, `c_3` and so on.
class NamePool {
 public:
  /// The name that take() would give.
  std::string next(const std::string& wanted);
  std::string take(const std::string& wanted);

 private:
  Names taken_;
  std::map<std::string, int> suffixes_;
};

}  // namespace dojo
