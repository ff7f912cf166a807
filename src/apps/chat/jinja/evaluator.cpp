#include "apps/chat/jinja/evaluator.h"

#include "apps/chat/jinja/builtins/access.h"
#include "apps/chat/jinja/builtins/arithmetic.h"
#include "apps/chat/jinja/builtins/filters.h"
#include "apps/chat/jinja/builtins/tests.h"
#include "apps/chat/jinja/values/compare.h"
#include "apps/chat/jinja/values/iterate.h"
#include "apps/chat/jinja/values/print.h"

namespace dojo::chat::jinja {
namespace {

Value dict_of(const List& keys_and_values) {
  Dict members;
  for (std::size_t key = 0; key < keys_and_values.size(); key += 2) {
    members.set(keys_and_values[key], keys_and_values[key + 1]);
  }
  return Value::dict(std::move(members));
}

Value concatenated(const List& parts) {
  Value text = string_of(parts[0]);
  for (const Value& part : std::span(parts).subspan(1)) {
    text = text.followed_by(string_of(part));
  }
  return text;
}

}  // namespace

Value Evaluator::evaluate(const Expression& expression, const Frame& frame) {
  const Budget::Level level;
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.kind) {
    case ExpressionKind::kConstant: return expression.value;
    case ExpressionKind::kCaptured: return frame.captured;
    case ExpressionKind::kVariable: return look_up(expression, frame);
    case ExpressionKind::kNot: return Value::boolean(!evaluate(operands[0], frame).is_true());
    case ExpressionKind::kAnd:
    case ExpressionKind::kOr: {
      Value left = evaluate(operands[0], frame);
      if (left.is_true() == (expression.kind == ExpressionKind::kOr)) return left;
      return evaluate(operands[1], frame);
    }
    case ExpressionKind::kConditional:
      return evaluate(operands[evaluate(operands[1], frame).is_true() ? 0 : 2], frame);
    case ExpressionKind::kComparison: return compare_in_turn(expression, frame);
    case ExpressionKind::kAttribute:
    case ExpressionKind::kItem:
    case ExpressionKind::kSign:
    case ExpressionKind::kArithmetic: return apply(expression, frame);
    case ExpressionKind::kCall:
    case ExpressionKind::kFilter:
    case ExpressionKind::kTest: return call(expression, frame);
    case ExpressionKind::kList:
    case ExpressionKind::kTuple:
    case ExpressionKind::kDict:
    case ExpressionKind::kSlice:
    case ExpressionKind::kConcatenation: return collect(expression, frame);
  }
  internal_error("an expression of no kind");
}

Value Evaluator::look_up(const Expression& variable, const Frame& frame) {
  location_ = variable.location;
  for (const Frame* scope = &frame; scope; scope = scope->outer) {
    Budget::spend();
    const auto found = scope->variables.find(variable.name);
    if (found == scope->variables.end()) continue;
    return found->second.is(Kind::kUndefined) ? Value::undefined(variable.value) : found->second;
  }
  const Value* given = given_.find(variable.value);
  return given ? *given : globals_.find(variable.value);
}

/// An operator of one or two operands.
Value Evaluator::apply(const Expression& expression, const Frame& frame) {
  const std::vector<Expression>& operands = expression.operands;
  const Value left = evaluate(operands[0], frame);
  const Value right = operands.size() > 1 ? evaluate(operands[1], frame) : Value();
  location_ = expression.location;
  if (expression.kind == ExpressionKind::kAttribute) return attribute_of(left, expression.value);
  if (expression.kind == ExpressionKind::kItem) return item_of(left, right);
  if (expression.kind == ExpressionKind::kArithmetic) {
    return apply_operator(expression.name, left, right);
  }
  return expression.name == "-" ? negated(left) : negated(negated(left));
}

Value Evaluator::call(const Expression& expression, const Frame& frame) {
  const Value subject = evaluate(expression.operands[0], frame);
  const std::size_t first_keyword = expression.operands.size() - expression.words.size();
  Arguments arguments{.callee = expression.name};
  for (std::size_t position = 1; position < expression.operands.size(); ++position) {
    Value value = evaluate(expression.operands[position], frame);
    if (position < first_keyword) {
      arguments.positional.push_back(std::move(value));
    } else {
      arguments.keywords.push_back({expression.words[position - first_keyword], std::move(value)});
    }
  }
  location_ = expression.location;
  if (expression.kind == ExpressionKind::kCall) return subject.call(arguments);
  const auto named = expression.kind == ExpressionKind::kFilter ? filter_named : test_named;
  return named(expression.name).function(subject, arguments);
}

/// An operator of any number of operands.
Value Evaluator::collect(const Expression& expression, const Frame& frame) {
  List values;
  values.reserve(expression.operands.size());
  for (const Expression& operand : expression.operands) {
    values.push_back(evaluate(operand, frame));
  }
  location_ = expression.location;
  switch (expression.kind) {
    case ExpressionKind::kDict: return dict_of(values);
    case ExpressionKind::kSlice: return slice_of(values[0], values[1], values[2], values[3]);
    case ExpressionKind::kConcatenation: return concatenated(values);
    case ExpressionKind::kTuple: return Value::tuple(std::move(values));
    default: return Value::list(std::move(values));
  }
}

Value Evaluator::compare_in_turn(const Expression& expression, const Frame& frame) {
  Value left = evaluate(expression.operands[0], frame);
  for (std::size_t link = 0; link < expression.words.size(); ++link) {
    Value right = evaluate(expression.operands[link + 1], frame);
    location_ = expression.location;
    if (!compare(expression.words[link], left, right)) return Value::boolean(false);
    left = std::move(right);
  }
  return Value::boolean(true);
}

void Evaluator::assign(const Expression& target, const Value& value, Frame& frame) {
  location_ = target.location;
  if (target.kind == ExpressionKind::kVariable) {
    frame.variables[target.name] = value;
  } else if (target.kind == ExpressionKind::kAttribute) {
    set_in_namespace(look_up(target.operands[0], frame).namespace_members(), target.value, value);
  } else {
    const List parts = unpacked(value, target.operands.size());
    for (std::size_t position = 0; position < parts.size(); ++position) {
      assign(target.operands[position], parts[position], frame);
    }
  }
}

}  // namespace dojo::chat::jinja
