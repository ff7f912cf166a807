#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/expr.h"

namespace dojo::emit {

/// How tightly an expression's outermost operator binds, from tightest to loosest.
enum class Precedence : std::uint8_t { Primary, Unary, Product, Sum, Comparison, And, Other };

/// The text of a C expression.
struct Expression {
  std::string text;
  Precedence precedence = Precedence::Primary;

  /// The text, in parentheses if it binds more loosely than `loosest`.
  std::string within(Precedence loosest) const;
};

Expression call(std::string_view function, const std::vector<Expression>& arguments);
/// `symbol` is an operator or a cast.
Expression prefix(std::string_view symbol, const Expression& operand);
/// Has the parentheses that C needs, and those that -Wparentheses asks for.
Expression infix(const Expression& left, std::string_view symbol, const Expression& right);
Expression conditional(const Expression& condition, const Expression& then_value,
                       const Expression& else_value);
Expression literal(const Constant& constant, Type type);
Expression literal(std::int64_t value);

}  // namespace dojo::emit
