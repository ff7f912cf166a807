#include "apps/chat/jinja/syntax/expressions.h"

#include <algorithm>
#include <set>

#include "apps/chat/jinja/values/numerals.h"
#include "apps/chat/jinja/values/unicode.h"

namespace dojo::chat::jinja {
namespace {

void add_operand(Expression& parent, Expression operand) {
  parent.depth = std::max(parent.depth, operand.depth + 1);
  if (parent.depth > kDeepestSyntax) fail_as_too_deep(parent.location);
  parent.operands.push_back(std::move(operand));
}

Expression node_at(const Token& token, ExpressionKind kind) {
  return {.kind = kind, .location = token.location, .name = token.text};
}

Expression node_over(Expression operand, const Token& token, ExpressionKind kind) {
  Expression node = node_at(token, kind);
  add_operand(node, std::move(operand));
  return node;
}

Expression constant_at(const Token& token, Value value) {
  return {.location = token.location, .value = std::move(value)};
}

Value number_of(const Token& token) {
  const std::string numeral = encode(lower_cased(decode(token.text)));
  int base = 10;
  if (numeral.starts_with("0b")) base = 2;
  if (numeral.starts_with("0o")) base = 8;
  if (numeral.starts_with("0x")) base = 16;
  try {
    return token.kind == TokenKind::kFloat ? Value::real(read_float(numeral).value())
                                           : Value::integer(read_integer(numeral, base).value());
  } catch (const Error& error) {
    throw SourceError(error.what(), token.location);
  }
}

std::optional<Value> named_constant(std::string_view name) {
  if (name == "true" || name == "True") return Value::boolean(true);
  if (name == "false" || name == "False") return Value::boolean(false);
  if (name == "none" || name == "None") return Value::none();
  return std::nullopt;
}

}  // namespace

Expression ExpressionParser::one_or_tuple(Rule item) {
  Expression first = (this->*item)();
  if (!cursor_.is_at(",")) return first;
  Expression tuple = node_over(std::move(first), cursor_.peek(), ExpressionKind::kTuple);
  while (cursor_.skip(",") && !cursor_.is_at_any({"}}", "%}", ")"})) {
    add_operand(tuple, (this->*item)());
  }
  return tuple;
}

Expression ExpressionParser::chain(ExpressionKind kind,
                                   std::initializer_list<std::string_view> symbols, Rule operand) {
  Expression left = (this->*operand)();
  while (cursor_.is_at_any(symbols)) {
    left = node_over(std::move(left), cursor_.take(), kind);
    add_operand(left, (this->*operand)());
  }
  return left;
}

Expression ExpressionParser::variable() {
  if (named_constant(cursor_.peek().text)) cursor_.fail_expecting("a variable");
  Expression node = node_at(cursor_.take_name(), ExpressionKind::kVariable);
  node.value = Value::string(node.name);
  return node;
}

Expression ExpressionParser::targets() { return one_or_tuple(&ExpressionParser::target); }

Expression ExpressionParser::target() {
  const TokenCursor::Nesting nesting(cursor_);
  if (!cursor_.skip("(")) return variable();
  Expression inner = targets();
  cursor_.expect(")");
  return inner;
}

Expression ExpressionParser::set_target() {
  if (!cursor_.is_at(".", 1)) return target();
  Expression owner = variable();
  cursor_.take();
  if (!cursor_.is_at(TokenKind::kName)) cursor_.fail_expecting("a name");
  return attribute(std::move(owner));
}

Expression ExpressionParser::expression() {
  const TokenCursor::Nesting nesting(cursor_);
  Expression node = disjunction();
  while (cursor_.is_at("if")) {
    const Token& token = cursor_.take();
    node = node_over(std::move(node), token, ExpressionKind::kConditional);
    add_operand(node, disjunction());
    add_operand(node, cursor_.skip("else") ? expression() : constant_at(token, Value()));
  }
  return node;
}

Expression ExpressionParser::disjunction() {
  return chain(ExpressionKind::kOr, {"or"}, &ExpressionParser::conjunction);
}

Expression ExpressionParser::conjunction() {
  return chain(ExpressionKind::kAnd, {"and"}, &ExpressionParser::negation);
}

Expression ExpressionParser::negation() {
  if (!cursor_.is_at("not")) return comparison();
  const TokenCursor::Nesting nesting(cursor_);
  const Token& token = cursor_.take();
  return node_over(negation(), token, ExpressionKind::kNot);
}

Expression ExpressionParser::comparison() {
  const auto is_at_symbol = [this] {
    return cursor_.is_at_any({"==", "!=", "<", "<=", ">", ">=", "in"}) ||
           (cursor_.is_at("not") && cursor_.is_at("in", 1));
  };
  Expression first = sum();
  if (!is_at_symbol()) return first;
  Expression node = node_over(std::move(first), cursor_.peek(), ExpressionKind::kComparison);
  while (is_at_symbol()) {
    const std::string prefix = cursor_.skip("not") ? "not " : "";
    node.words.push_back(prefix + cursor_.take().text);
    add_operand(node, sum());
  }
  return node;
}

Expression ExpressionParser::sum() {
  return chain(ExpressionKind::kArithmetic, {"+", "-"}, &ExpressionParser::concatenation);
}

Expression ExpressionParser::concatenation() {
  Expression first = product();
  if (!cursor_.is_at("~")) return first;
  Expression node = node_over(std::move(first), cursor_.peek(), ExpressionKind::kConcatenation);
  while (cursor_.skip("~")) {
    add_operand(node, product());
  }
  return node;
}

Expression ExpressionParser::product() {
  return chain(ExpressionKind::kArithmetic, {"*", "/", "//", "%"}, &ExpressionParser::power);
}

Expression ExpressionParser::power() {
  return chain(ExpressionKind::kArithmetic, {"**"}, &ExpressionParser::filtered);
}

Expression ExpressionParser::filtered() {
  Expression node = signed_operand();
  while (true) {
    if (cursor_.skip("|")) {
      node = filter(std::move(node));
    } else if (cursor_.skip("is")) {
      node = test(std::move(node));
    } else if (cursor_.is_at("(")) {
      node = call(std::move(node));
    } else {
      return node;
    }
  }
}

Expression ExpressionParser::signed_operand() {
  if (!cursor_.is_at_any({"-", "+"})) return with_postfixes(primary());
  const TokenCursor::Nesting nesting(cursor_);
  const Token& token = cursor_.take();
  return node_over(signed_operand(), token, ExpressionKind::kSign);
}

Expression ExpressionParser::primary() {
  if (cursor_.is_at_any({"[", "{"})) return collection();
  if (!cursor_.is_at("(")) return literal();
  const Token& opening = cursor_.take();
  Expression inner = cursor_.is_at(")") ? node_at(opening, ExpressionKind::kTuple) : expressions();
  cursor_.expect(")");
  return inner;
}

Expression ExpressionParser::literal() {
  const Token& token = cursor_.peek();
  if (token.kind == TokenKind::kName) {
    const std::optional<Value> constant = named_constant(token.text);
    return constant ? constant_at(cursor_.take(), *constant) : variable();
  }
  if (token.kind == TokenKind::kInteger || token.kind == TokenKind::kFloat) {
    return constant_at(cursor_.take(), number_of(token));
  }
  if (token.kind != TokenKind::kString) cursor_.fail_expecting("an expression");
  std::string text;
  while (cursor_.is_at(TokenKind::kString)) {
    text += cursor_.take().text;
  }
  return constant_at(token, Value::string(text));
}

Expression ExpressionParser::collection() {
  const bool is_dict = cursor_.is_at("{");
  Expression node =
      node_at(cursor_.take(), is_dict ? ExpressionKind::kDict : ExpressionKind::kList);
  while (cursor_.has_item_before(is_dict ? "}" : "]", node.operands.empty())) {
    add_operand(node, expression());
    if (!is_dict) continue;
    cursor_.expect(":");
    add_operand(node, expression());
  }
  return node;
}

Expression ExpressionParser::with_postfixes(Expression subject) {
  while (true) {
    if (cursor_.skip(".")) {
      subject = attribute(std::move(subject));
    } else if (cursor_.is_at("[")) {
      subject = subscript(std::move(subject));
    } else if (cursor_.is_at("(")) {
      subject = call(std::move(subject));
    } else {
      return subject;
    }
  }
}

Expression ExpressionParser::attribute(Expression subject) {
  if (cursor_.is_at(TokenKind::kInteger)) {
    Expression item = node_over(std::move(subject), cursor_.peek(), ExpressionKind::kItem);
    add_operand(item, literal());
    return item;
  }
  Expression node = node_over(std::move(subject), cursor_.take_name(), ExpressionKind::kAttribute);
  node.value = Value::string(node.name);
  return node;
}

Expression ExpressionParser::subscript(Expression subject) {
  const Token& opening = cursor_.take();
  const auto bound = [&] {
    return cursor_.is_at_any({":", "]"}) ? constant_at(opening, Value::none()) : expression();
  };
  Expression node = node_over(std::move(subject), opening, ExpressionKind::kItem);
  add_operand(node, cursor_.is_at(":") ? bound() : expression());
  if (cursor_.skip(":")) {
    node.kind = ExpressionKind::kSlice;
    add_operand(node, bound());
    if (!cursor_.is_at("]")) cursor_.expect(":");
    add_operand(node, bound());
  }
  cursor_.expect("]");
  return node;
}

Expression ExpressionParser::call(Expression callee) {
  Expression node{.kind = ExpressionKind::kCall, .location = callee.location, .name = callee.name};
  add_operand(node, std::move(callee));
  read_arguments(node);
  return node;
}

Expression ExpressionParser::filter(Expression subject) {
  Expression node = node_over(std::move(subject), cursor_.take_name(), ExpressionKind::kFilter);
  if (cursor_.is_at("(")) read_arguments(node);
  return node;
}

Expression ExpressionParser::test(Expression subject) {
  const bool is_negated = cursor_.skip("not");
  const Token& name = cursor_.take_name();
  Expression node = node_over(std::move(subject), name, ExpressionKind::kTest);
  const bool has_bare_argument = cursor_.is_at(TokenKind::kSymbol)
                                     ? cursor_.is_at_any({"[", "{"})
                                     : !cursor_.is_at_any({"else", "or", "and"});
  if (cursor_.is_at("is")) fail_at(cursor_.peek().location, "tests cannot be chained");
  if (cursor_.is_at("(")) read_arguments(node);
  if (has_bare_argument) add_operand(node, with_postfixes(primary()));
  if (is_negated) return node_over(std::move(node), name, ExpressionKind::kNot);
  return node;
}

void ExpressionParser::read_arguments(Expression& call) {
  cursor_.expect("(");
  std::set<std::string_view> keywords;
  while (cursor_.has_item_before(")", call.operands.size() == 1)) {
    const Token& first = cursor_.peek();
    if (cursor_.is_at_any({"*", "**"})) {
      fail_at(first.location, "unpacking arguments with '{}' is not supported", first.text);
    }
    if (cursor_.is_at("=", 1)) {
      call.words.push_back(cursor_.take_name().text);
      if (!keywords.insert(first.text).second) {
        fail_at(first.location, "'{}' is given twice", first.text);
      }
      cursor_.take();
    } else if (!keywords.empty()) {
      cursor_.fail_expecting("an argument with a keyword");
    }
    add_operand(call, expression());
  }
}

}  // namespace dojo::chat::jinja
