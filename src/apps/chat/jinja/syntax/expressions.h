// Parses expressions, with Jinja's precedence.
#pragma once

#include "apps/chat/jinja/syntax/cursor.h"
#include "apps/chat/jinja/syntax/tree.h"

namespace dojo::chat::jinja {

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenCursor& cursor) : cursor_(cursor) {}

  Expression expression();
  /// An expression, or a tuple of several without parentheses.
  Expression expressions() { return one_or_tuple(&ExpressionParser::expression); }
  /// The same, but stopping at an `if`.
  Expression unconditional_expressions() { return one_or_tuple(&ExpressionParser::disjunction); }

  Expression variable();
  /// Variables, or tuples of them.
  Expression targets();
  /// The same, or attributes of namespaces.
  Expression set_targets() { return one_or_tuple(&ExpressionParser::set_target); }
  /// From after the `|`.
  Expression filter(Expression subject);

 private:
  using Rule = Expression (ExpressionParser::*)();

  Expression one_or_tuple(Rule item);
  Expression chain(ExpressionKind kind, std::initializer_list<std::string_view> symbols,
                   Rule operand);
  Expression target();
  Expression set_target();

  Expression disjunction();
  Expression conjunction();
  Expression negation();
  Expression comparison();
  Expression sum();
  Expression concatenation();
  Expression product();
  Expression power();
  Expression filtered();
  Expression signed_operand();
  Expression primary();
  Expression literal();
  Expression collection();

  Expression with_postfixes(Expression subject);
  Expression attribute(Expression subject);
  Expression subscript(Expression subject);
  Expression call(Expression callee);
  Expression test(Expression subject);
  void read_arguments(Expression& call);

  TokenCursor& cursor_;
};

}  // namespace dojo::chat::jinja
