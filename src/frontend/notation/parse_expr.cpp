#include "frontend/notation/parse_expr.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "frontend/notation/limits.h"

namespace dojo::notation {
namespace {

[[noreturn]] void too_deep(Location location) {
  fail_at(location,
          "this expression chains or nests more than the limit of {} operations; "
          "split it with a temporary",
          kMaxExpressionDepth);
}

/// Measures the node, so that no later walk over it can overflow the stack or run for long.
NodePtr finish(Node node) {
  Nodes children = node.operands;
  for (const Binder& binder : node.binders) {
    const Nodes parts = parts_of(binder);
    children.insert(children.end(), parts.begin(), parts.end());
  }
  // `max(a, b, c)` becomes a chain.
  const std::size_t own_depth = node.kind == NodeKind::Call ? children.size() : 1;
  for (const NodePtr& child : children) {
    node.depth = std::max(node.depth, child->depth + own_depth);
    node.size += child->size;
  }
  if (node.depth > kMaxExpressionDepth) too_deep(node.location);
  if (node.size > kMaxOperations) {
    fail_at(node.location, "this expression has more than the limit of {} operations",
            kMaxOperations);
  }
  return std::make_shared<const Node>(std::move(node));
}

NodePtr make_literal(const Expr& value, Location location) {
  return finish({.kind = NodeKind::Literal, .location = location, .literal = value});
}

NodePtr make_number(Token token, bool negated, Location location) {
  const bool is_imaginary = (token.text.back() | 0x20) == 'j';
  if (!is_imaginary) return make_literal(number_value(token, negated), location);
  token.text.remove_suffix(1);
  return finish({.kind = NodeKind::Literal,
                 .location = location,
                 .literal = cast(Type::F64, number_value(token, negated)),
                 .is_imaginary = true});
}

std::optional<Expr> named_literal(std::string_view word) {
  if (word == "True") return integer_constant(1, Type::Bool);
  if (word == "False") return integer_constant(0, Type::Bool);
  if (word == "inf") return real_constant(std::numeric_limits<double>::infinity(), Type::F64);
  if (word == "nan") return real_constant(std::numeric_limits<double>::quiet_NaN(), Type::F64);
  return std::nullopt;
}

int base_of(std::string_view digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  switch (digits[1] | 0x20) {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 10;
  }
}

template <class Number, class... Base>
Number parse_digits(std::string_view digits, Location location, Type type, Base... base) {
  Number value{};
  const char* end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, value, base...);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) {
    fail_at(location, "this is not a valid number");
  }
  if (result.ec != std::errc{}) fail_at(location, "this number does not fit {}", type_name(type));
  return value;
}

}  // namespace

Expr number_value(const Token& token, bool negated) {
  const int base = base_of(token.text);
  std::string digits = negated ? "-" : "";
  digits += token.text.substr(base == 10 ? 0 : 2);
  std::erase(digits, '_');
  if (base == 10 && digits.find_first_of(".eE") != std::string::npos) {
    return real_constant(parse_digits<double>(digits, token.location, Type::F64), Type::F64);
  }
  return integer_constant(parse_digits<std::int64_t>(digits, token.location, Type::I64, base),
                          Type::I64);
}

NodePtr make_operation(Op op, Nodes operands, Location location) {
  return finish({.kind = NodeKind::Operation,
                 .location = location,
                 .operands = std::move(operands),
                 .op = op});
}

const Operator* ExprParser::next_operator(int operand_count) const {
  for (const Operator& candidate : operators()) {
    if (cursor_.at(candidate.symbol) && arity(candidate.op) == operand_count) return &candidate;
  }
  return nullptr;
}

NodePtr ExprParser::expression(Precedence loosest) {
  if (++depth_ > kMaxExpressionDepth) too_deep(cursor_.location());
  NodePtr left = prefixed(loosest);
  for (const Operator* found = next_operator(2); found != nullptr && found->precedence >= loosest;
       found = next_operator(2)) {
    left = is_comparison(found->op) ? comparisons(left) : infix(left, *found);
  }
  if (loosest == Precedence::Conditional && cursor_.at("if")) {
    const Location location = cursor_.next().location;
    const NodePtr condition = expression(Precedence::Or);
    cursor_.expect("else");
    left = make_operation(Op::Select, {condition, left, expression()}, location);
  }
  --depth_;
  return left;
}

NodePtr ExprParser::infix(NodePtr left, const Operator& found) {
  const Location location = cursor_.next().location;
  NodePtr right = expression(found.op == Op::Pow ? Precedence::Unary : tighter(found.precedence));
  return make_operation(found.op, {std::move(left), std::move(right)}, location);
}

/// `a < b <= c` is `a < b and b <= c`.
NodePtr ExprParser::comparisons(NodePtr left) {
  NodePtr chain;
  for (const Operator* found = next_operator(2); found != nullptr && is_comparison(found->op);
       found = next_operator(2)) {
    const Location location = cursor_.next().location;
    const NodePtr right = expression(tighter(Precedence::Comparison));
    const NodePtr link = make_operation(found->op, {left, right}, location);
    chain = chain ? make_operation(Op::And, {chain, link}, location) : link;
    left = right;
  }
  return chain;
}

NodePtr ExprParser::prefixed(Precedence loosest) {
  const Location location = cursor_.location();
  if (cursor_.accept("+")) return expression(Precedence::Unary);
  const Operator* found = next_operator(1);
  if (found == nullptr || (found->op == Op::Not && loosest > Precedence::Not)) return primary();
  cursor_.next();
  // The least i64 can be written only with its sign.
  if (found->op == Op::Neg && cursor_.at(TokenKind::Number) && cursor_.peek(1).text != "**") {
    return make_number(cursor_.next(), /*negated=*/true, location);
  }
  return make_operation(found->op, {expression(found->precedence)}, location);
}

NodePtr ExprParser::primary() {
  const Location location = cursor_.location();
  if (cursor_.at(TokenKind::Number))
    return make_number(cursor_.next(), /*negated=*/false, location);
  if (cursor_.accept("(")) {
    NodePtr inner = expression();
    cursor_.expect(")");
    return inner;
  }
  if (const std::optional<Expr> value = named_literal(cursor_.peek().text)) {
    return make_literal(*value, cursor_.next().location);
  }
  if (!is_name(cursor_.peek())) cursor_.expected("a value");
  const Token& follower = cursor_.peek(1);
  if (follower.text == "(") return call();
  if (follower.text == "[" && cursor_.peek(follower.span + 2).text == "(") return reduction();
  return reference();
}

NodePtr ExprParser::reference() {
  Node node{.kind = NodeKind::Reference, .location = cursor_.location()};
  node.name = cursor_.expect_name("the name of an array");
  node.operands = subscripts();
  if (cursor_.at("[")) {
    fail_at(cursor_.location(), "subscripts share one pair of brackets, as in {}[i, j]", node.name);
  }
  return finish(std::move(node));
}

Nodes ExprParser::subscripts() {
  const Location location = cursor_.location();
  Nodes nodes;
  if (!cursor_.accept("[")) return nodes;
  if (cursor_.at("]")) fail_at(location, "these brackets are empty; a scalar has none");
  cursor_.list_until("]", [&] {
    if (!cursor_.at(":")) nodes.push_back(expression());
    if (cursor_.at(":") || cursor_.at("..")) {
      fail_at(cursor_.location(), "there are no slices; use an index, and give it a range");
    }
  });
  if (nodes.size() > kMaxRank) {
    fail_at(location, "an array has at most {} dimensions, not {}", kMaxRank, nodes.size());
  }
  return nodes;
}

NodePtr ExprParser::call() {
  Node node{.kind = NodeKind::Call, .location = cursor_.location()};
  node.name = cursor_.next().text;
  cursor_.expect("(");
  cursor_.list_until(")", [&] { node.operands.push_back(expression()); });
  return finish(std::move(node));
}

NodePtr ExprParser::reduction() {
  Node node{.kind = NodeKind::Reduction, .location = cursor_.location()};
  node.name = cursor_.next().text;
  cursor_.expect("[");
  if (cursor_.at("]")) cursor_.expected("an index");
  cursor_.list_until("]", [&] { node.binders.push_back(binder()); });
  cursor_.expect("(");
  node.operands = {expression()};
  cursor_.expect(")");
  return finish(std::move(node));
}

Binder ExprParser::binder() {
  Binder result{.location = cursor_.location()};
  result.name = cursor_.expect_name("an index");
  if (!cursor_.accept("in")) return result;
  result.start = expression();
  if (!cursor_.accept("..")) cursor_.expected("a range such as 0..N");
  result.stop = expression();
  if (cursor_.accept("step")) result.step = expression();
  return result;
}

}  // namespace dojo::notation
