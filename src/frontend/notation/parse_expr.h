#pragma once

#include "core/ir/spelling.h"
#include "frontend/notation/cursor.h"
#include "frontend/notation/syntax.h"

namespace dojo::notation {

class ExprParser {
 public:
  explicit ExprParser(Cursor& cursor) : cursor_(cursor) {}

  /// Reads on while operators bind at least as tightly as `loosest`.
  NodePtr expression(Precedence loosest = Precedence::Conditional);
  /// `x` or `x[i, j]`.
  NodePtr reference();
  /// `[i, j]`, if the next token opens it.
  Nodes subscripts();
  /// `i` or `i in a..b step s`.
  Binder binder();

 private:
  NodePtr infix(NodePtr left, const Operator& found);
  NodePtr comparisons(NodePtr left);
  NodePtr prefixed(Precedence loosest);
  NodePtr primary();
  NodePtr call();
  NodePtr reduction();
  const Operator* next_operator(int operand_count) const;

  Cursor& cursor_;
  std::size_t depth_ = 0;
};

NodePtr make_operation(Op op, Nodes operands, Location location);

/// The value of a Number token as an I64 or F64 constant.
Expr number_value(const Token& token, bool negated = false);

}  // namespace dojo::notation
