#include "core/ir/print_expr.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace dojo {
namespace {

std::string at_least(Precedence precedence, const Phrase& phrase) {
  return phrase.precedence >= precedence ? phrase.text : "(" + phrase.text + ")";
}

Phrase infix(const Phrase& left, Op op, const Phrase& right) {
  const Operator& spelling = *operator_for(op);
  const Precedence own = spelling.precedence;
  const bool groups_left = own != Precedence::Power && own != Precedence::Comparison;
  const Precedence right_needs = own == Precedence::Power ? Precedence::Unary : tighter(own);
  return {fmt::format("{} {} {}", at_least(groups_left ? own : tighter(own), left), spelling.symbol,
                      at_least(right_needs, right)),
          own};
}

Phrase prefix(Op op, const Phrase& operand) {
  const Operator& spelling = *operator_for(op);
  return {fmt::format("{}{}{}", spelling.symbol, op == Op::Not ? " " : "",
                      at_least(spelling.precedence, operand)),
          spelling.precedence};
}

Phrase call(std::string_view function, const std::vector<Phrase>& arguments) {
  std::vector<std::string> texts;
  texts.reserve(arguments.size());
  for (const Phrase& argument : arguments) {
    texts.push_back(argument.text);
  }
  return {fmt::format("{}({})", function, comma_separated(texts))};
}

Phrase conditional(const Phrase& condition, const Phrase& chosen, const Phrase& otherwise) {
  return {fmt::format("{} if {} else {}", at_least(Precedence::Or, chosen),
                      at_least(Precedence::Or, condition), otherwise.text),
          Precedence::Conditional};
}

Phrase operation(Op op, const std::vector<Phrase>& operands) {
  if (operator_for(op) == nullptr) return call(op_name(op), operands);
  return operands.size() == 1 ? prefix(op, operands[0]) : infix(operands[0], op, operands[1]);
}

Phrase number(const std::string& text) {
  return {text, text.starts_with('-') ? Precedence::Unary : Precedence::Primary};
}

Phrase integer(std::int64_t value) { return number(std::to_string(value)); }

/// The fewest digits that give the value back. The reader rounds them to f64 first.
std::string real_digits(double value, Type type) {
  if (type == Type::F32 && std::isfinite(value)) {
    std::string digits = fmt::format("{}", static_cast<float>(value));
    double read_back = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), read_back);
    if (static_cast<float>(read_back) == static_cast<float>(value)) return digits;
  }
  return fmt::format("{}", value);
}

Wording real(double value, Type type) {
  constexpr double kLargestPlainInteger = 1e7;
  const std::string digits = real_digits(value, type);
  const bool looks_whole = digits.find_first_not_of("-0123456789") == std::string::npos;
  const Phrase literal = number(looks_whole ? digits + ".0" : digits);
  const bool integer_will_do = digits != "-0" && std::abs(value) <= kLargestPlainInteger;
  const Phrase loose = integer_will_do ? number(digits) : literal;
  if (type == Type::F64) return {literal, true, loose};
  return {call(type_name(type), {loose}), false, loose};
}

Wording constant(const Constant& value, Type type) {
  if (is_float(type)) return real(value.real, type);
  if (type == Type::Bool) return {{value.integer != 0 ? "True" : "False"}, true, std::nullopt};
  const Phrase literal = integer(value.integer);
  if (type == Type::I64) return {literal, true, literal};
  return {call(type_name(type), {literal}), false, literal};
}

Wording conversion(const Cast& node, const Wording& operand) {
  const Type from = node.operand.type();
  const bool adapts =
      (from == Type::I64 && node.to != Type::Bool) || (from == Type::F64 && node.to == Type::F32);
  // The reader converts a weak conditional side by side, which is another tree.
  const bool implied = operand.weak && adapts && node.to == compute_type(node.to) &&
                       as_op(node.operand, Op::Select) == nullptr;
  Wording result{call(type_name(node.to), {operand.exact})};
  if (implied) result.loose = operand.exact;
  return result;
}

bool is_literal(const Expr& value) { return value.as<Constant>() != nullptr; }

bool is_choice_of_literals(const Expr& value) {
  const Apply* select = as_op(value, Op::Select);
  if (select == nullptr) return is_literal(value);
  return is_choice_of_literals(select->operands[1]) && is_choice_of_literals(select->operands[2]);
}

/// Were its operands weak, the reader would fold the operation or give it another type.
bool needs_strong_operand(Op op, std::span<const Expr> operands) {
  if (op == Op::Select) return false;
  if (std::ranges::all_of(operands, is_literal)) return true;
  return op == Op::Pow && is_literal(operands[1]) && operands[1].as<Constant>()->integer < 0;
}

/// The operand that is written exactly, so that the others can take their type from it.
std::size_t anchor_of(std::span<const Expr> operands, const std::vector<Wording>& wordings) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!wordings[i].loose) return i;
  }
  const auto computed = std::ranges::find_if_not(operands, is_literal);
  return computed == operands.end() ? 0 : static_cast<std::size_t>(computed - operands.begin());
}

struct Operands {
  std::vector<Phrase> phrases;
  bool weak = true;
};

/// Words operands of one type with as few casts as bring the reader to that type.
Operands agree(Op op, std::span<const Expr> operands, const std::vector<Wording>& wordings) {
  const Type type = operands[0].type();
  const bool needs_strong = needs_strong_operand(op, operands);
  const bool type_is_implied = type == Type::F64 && makes_integers_real(op) && !needs_strong;
  const std::size_t anchor = anchor_of(operands, wordings);
  Operands result;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Wording& wording = wordings[i];
    const bool loose = wording.loose && (i != anchor || type_is_implied);
    result.phrases.push_back(loose ? *wording.loose : wording.exact);
    result.weak = result.weak && (loose || wording.weak);
  }
  if (result.weak && needs_strong) {
    result.phrases[anchor] = call(type_name(type), {result.phrases[anchor]});
    result.weak = false;
  }
  return result;
}

/// Positive terms first. The constant is a term with no factors, and goes last, as in `H - R + 1`,
/// unless it alone can lead, as in `3 - i`.
std::vector<Term> in_reading_order(const Index& value) {
  std::vector<Term> terms;
  std::vector<Term> negative;
  for (const Term& term : value.terms()) {
    (term.coefficient > 0 ? terms : negative).push_back(term);
  }
  const std::int64_t constant = value.constant_term();
  const bool constant_leads = terms.empty() && (constant > 0 || negative.empty());
  if (constant_leads) terms.push_back({{}, constant});
  terms.insert(terms.end(), negative.begin(), negative.end());
  if (!constant_leads && constant != 0) terms.push_back({{}, constant});
  return terms;
}

}  // namespace

Wording ExprPrinter::expr(const Expr& value) const {
  if (const auto* node = value.as<Apply>()) return apply(*node);
  if (const auto* node = value.as<Constant>()) return constant(*node, value.type());
  if (const auto* node = value.as<IndexValue>()) return {polynomial(node->index), true};
  if (const auto* node = value.as<Load>()) return {{access(node->access)}};
  if (const auto* node = value.as<Cast>()) return conversion(*node, expr(node->operand));
  return reduction(*value.as<Reduce>());
}

Wording ExprPrinter::apply(const Apply& node) const {
  const bool selects = node.op == Op::Select;
  const std::span<const Expr> operands = std::span(node.operands).subspan(selects ? 1 : 0);
  std::vector<Wording> wordings;
  for (const Expr& operand : operands) {
    wordings.push_back(expr(operand));
  }
  const Operands agreed = agree(node.op, operands, wordings);
  if (!selects) return {operation(node.op, agreed.phrases), agreed.weak};

  const Phrase condition = expr(node.operands[0]).exact;
  Wording result{conditional(condition, agreed.phrases[0], agreed.phrases[1]), agreed.weak};
  const std::optional<Phrase>& chosen = wordings[0].loose;
  const std::optional<Phrase>& otherwise = wordings[1].loose;
  if (chosen && otherwise && std::ranges::all_of(operands, is_choice_of_literals)) {
    result.loose = conditional(condition, *chosen, *otherwise);
  }
  return result;
}

Wording ExprPrinter::reduction(const Reduce& node) const {
  std::vector<std::string> heads;
  for (std::span<const Range> rest = node.ranges; !rest.empty(); rest = rest.subspan(1)) {
    heads.push_back(is_implied(rest, node.body, nullptr) ? rest[0].name : range(rest[0]));
  }
  Wording body = expr(node.body);
  // Written bare, a narrow element would give max and min the ends of its own type over nothing.
  const auto* element = node.body.as<Load>();
  const bool is_extreme = node.reduction == Reduction::Max || node.reduction == Reduction::Min;
  if (is_extreme && element && element->stored != Type::I32 && node.body.type() == Type::I32) {
    body.exact.text = fmt::format("i32({})", body.exact.text);
  }
  return {{fmt::format("{}[{}]({})", reduction_name(node.reduction), comma_separated(heads),
                       body.exact.text)},
          body.weak && !is_arg_reduction(node.reduction)};
}

bool ExprPrinter::is_implied(std::span<const Range> ranges, const Expr& body,
                             const Access* target) const {
  const Range& first = ranges.front();
  if (buffers_.empty() || first.start != 0 || first.step != 1) return false;
  bool found = false;
  bool agrees = true;
  const auto inspect = [&](const Access& element) {
    const auto buffer = buffers_.find(element.buffer);
    for (std::size_t i = 0; i < element.subscripts.size(); ++i) {
      const std::string* variable = element.subscripts[i].as_variable();
      if (variable == nullptr || *variable != first.name) continue;
      found = true;
      agrees = agrees && buffer != buffers_.end() && i < buffer->second.shape.size() &&
               buffer->second.shape[i] == first.stop;
    }
  };
  const ExprVisitor inspect_load = [&](const Expr& value) {
    if (const auto* node = value.as<Load>()) inspect(node->access);
  };
  for_each_expr(body, inspect_load);
  for (const Range& later : ranges.subspan(1)) {
    for_each_expr(later.start, inspect_load);
    for_each_expr(later.stop, inspect_load);
  }
  if (target != nullptr) {
    inspect(*target);
    for (const Index& subscript : target->subscripts) {
      for_each_expr(subscript, inspect_load);
    }
  }
  return found && agrees;
}

std::string ExprPrinter::index(const Index& value) const {
  const Atom* only = value.as_atom();
  if (only != nullptr && (*only)->kind == AtomKind::Data) return expr(*(*only)->data).exact.text;
  return polynomial(value).text;
}

Phrase ExprPrinter::polynomial(const Index& value) const {
  const std::vector<Term> terms = in_reading_order(value);
  Phrase sum = product(terms[0].factors, terms[0].coefficient);
  for (const Term& term : std::span(terms).subspan(1)) {
    const bool subtracts =
        term.coefficient < 0 && term.coefficient != std::numeric_limits<std::int64_t>::min();
    sum = infix(sum, subtracts ? Op::Sub : Op::Add,
                product(term.factors, subtracts ? -term.coefficient : term.coefficient));
  }
  return sum;
}

Phrase ExprPrinter::product(const std::vector<Atom>& factors, std::int64_t coefficient) const {
  if (factors.empty()) return integer(coefficient);
  Phrase result = atom(factors[0]);
  if (coefficient == -1) {
    result = prefix(Op::Neg, result);
  } else if (coefficient != 1) {
    result = infix(integer(coefficient), Op::Mul, result);
  }
  for (const Atom& factor : std::span(factors).subspan(1)) {
    result = infix(result, Op::Mul, atom(factor));
  }
  return result;
}

Phrase ExprPrinter::atom(const Atom& value) const {
  std::vector<Phrase> operands;
  for (const Index& operand : value->operands) {
    operands.push_back(polynomial(operand));
  }
  switch (value->kind) {
    case AtomKind::Variable: return {value->name};
    case AtomKind::Quotient: return operation(Op::FloorDiv, operands);
    case AtomKind::Remainder: return operation(Op::Mod, operands);
    case AtomKind::Min: return operation(Op::Min, operands);
    case AtomKind::Max: return operation(Op::Max, operands);
    case AtomKind::Data: break;
  }
  // Left narrow, the value would pull the arithmetic around it down to its own type.
  const Phrase data = expr(*value->data).exact;
  return value->data->type() == Type::I64 ? data : call(type_name(Type::I64), {data});
}

std::string ExprPrinter::brackets(const std::vector<Index>& indices) const {
  std::vector<std::string> texts;
  texts.reserve(indices.size());
  for (const Index& each : indices) {
    texts.push_back(index(each));
  }
  return texts.empty() ? "" : "[" + comma_separated(texts) + "]";
}

std::string ExprPrinter::access(const Access& element) const {
  return element.buffer + brackets(element.subscripts);
}

std::string ExprPrinter::range(const Range& values) const {
  const std::string text =
      fmt::format("{} in {}..{}", values.name, index(values.start), index(values.stop));
  return values.step == 1 ? text : fmt::format("{} step {}", text, values.step);
}

}  // namespace dojo
