#include "backend/emit/expression.h"

#include <cmath>
#include <limits>

#include "backend/emit/text.h"

namespace dojo::emit {
namespace {

Expression number(const std::string& text) {
  return {text, text.starts_with('-') ? Precedence::Unary : Precedence::Primary};
}

Expression real_literal(double value, bool is_single) {
  const std::string_view suffix = is_single ? "f" : "";
  if (std::isnan(value)) return {fmt::format("__builtin_nan{}(\"\")", suffix)};
  if (std::isinf(value))
    return number(fmt::format("{}__builtin_inf{}()", value < 0 ? "-" : "", suffix));
  std::string digits =
      is_single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
  return number(digits.append(suffix));
}

}  // namespace

std::string Expression::within(Precedence loosest) const {
  return precedence > loosest ? "(" + text + ")" : text;
}

Expression call(std::string_view function, const std::vector<Expression>& arguments) {
  std::vector<std::string> texts;
  texts.reserve(arguments.size());
  for (const Expression& argument : arguments) {
    texts.push_back(argument.text);
  }
  return {fmt::format("{}({})", function, joined(texts))};
}

Expression prefix(std::string_view symbol, const Expression& operand) {
  return {std::string(symbol) + operand.within(Precedence::Primary), Precedence::Unary};
}

Expression infix(const Expression& left, std::string_view symbol, const Expression& right) {
  const auto make = [&](Precedence result, Precedence on_left, Precedence on_right) {
    return Expression{fmt::format("{} {} {}", left.within(on_left), symbol, right.within(on_right)),
                      result};
  };
  using enum Precedence;
  if (symbol == "*" || symbol == "/") return make(Product, Product, Unary);
  if (symbol == "+" || symbol == "-") return make(Sum, Sum, Product);
  if (symbol == "&&") return make(And, And, Comparison);
  if (symbol == "||") return make(Other, Comparison, Comparison);
  if (symbol == "&" || symbol == "|" || symbol == "^") return make(Other, Unary, Unary);
  return make(Comparison, Sum, Sum);
}

Expression conditional(const Expression& condition, const Expression& then_value,
                       const Expression& else_value) {
  return {fmt::format("{} ? {} : {}", condition.within(Precedence::And),
                      then_value.within(Precedence::And), else_value.text),
          Precedence::Other};
}

Expression literal(const Constant& constant, Type type) {
  if (is_float(type)) return real_literal(constant.real, type == Type::F32);
  if (type == Type::Bool) return {constant.integer != 0 ? "true" : "false"};
  if (type == Type::U32) return {fmt::format("{}u", constant.integer)};
  if (type == Type::I32 && constant.integer == lowest_integer(type)) return {"INT32_MIN"};
  return literal(constant.integer);
}

Expression literal(std::int64_t value) {
  if (value == std::numeric_limits<std::int64_t>::min()) return {"INT64_MIN"};
  return number(std::to_string(value));
}

}  // namespace dojo::emit
