#include "core/ir/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/ir/print.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

bool compare(Op op, std::int64_t a, std::int64_t b) {
  switch (op) {
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Equal: return a == b;
    default: return a != b;
  }
}

std::optional<bool> comparison_holds(const Apply& comparison, const Sizes& values) {
  if (!is_integer(comparison.operands[0].type())) return std::nullopt;
  const auto a = evaluate(to_index(comparison.operands[0]), values);
  const auto b = evaluate(to_index(comparison.operands[1]), values);
  if (!a || !b) return std::nullopt;
  return compare(comparison.op, *a, *b);
}

std::string describe(const Sizes& values, const Names& wanted) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : values) {
    if (wanted.contains(name)) parts.push_back(fmt::format("{}={}", name, value));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Substitution checked_substitution(const Program& program, const Sizes& values) {
  const std::vector<std::string> known = program.all_sizes();
  Substitution substitution;
  for (const auto& [name, value] : values) {
    if (std::ranges::find(known, name) == known.end()) {
      if (known.empty()) fail("kernel {} has no size {}, nor any other", program.name, name);
      fail("kernel {} has no size {}; its sizes are {}", program.name, name,
           fmt::join(known, ", "));
    }
    if (value < 0) fail("size {} is {}, but a size cannot be negative", name, value);
    substitution.emplace(name, value);
  }
  return substitution;
}

void check_shape(const Parameter& parameter, const Sizes& values) {
  const Buffer& buffer = parameter.buffer;
  std::int64_t bytes = byte_size(buffer.type);
  for (const Index& dimension : buffer.shape) {
    const std::int64_t value = evaluate(dimension, values).value_or(1);
    if (value < 0) {
      fail_at(parameter.location, "dimension {} of {} is {} when {}", to_text(dimension),
              buffer.name, value, describe(values, variables_of(dimension)));
    }
    if (__builtin_mul_overflow(bytes, value, &bytes)) {
      fail_at(parameter.location, "at these sizes {} has more bytes than 64 bits can count",
              buffer.name);
    }
  }
}

}  // namespace

Buffer Parameter::declared() const {
  if (!is_complex) return buffer;
  return {buffer.name, complex_type(buffer.type), {buffer.shape.begin(), buffer.shape.end() - 1}};
}

RuledCall RuledCall::substituted(const Substitution& values) const {
  RuledCall call = *this;
  call.rule = substitute(rule, values);
  return call;
}

const Parameter* Program::parameter(const std::string& parameter_name) const {
  for (const Parameter& candidate : parameters) {
    if (candidate.buffer.name == parameter_name) return &candidate;
  }
  return nullptr;
}

std::vector<std::string> Program::all_sizes() const {
  std::vector<std::string> names;
  for (const Parameter& candidate : parameters) {
    if (candidate.role == Role::Size) names.push_back(candidate.buffer.name);
  }
  names.insert(names.end(), sizes.begin(), sizes.end());
  return names;
}

std::optional<bool> holds(const Expr& requirement, const Sizes& values) {
  if (const auto* constant = requirement.as<Constant>()) return constant->integer != 0;
  const auto* apply = requirement.as<Apply>();
  if (!apply) return std::nullopt;
  if (is_comparison(apply->op)) return comparison_holds(*apply, values);
  if (apply->op == Op::Not) {
    const auto inner = holds(apply->operands[0], values);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (apply->op != Op::And && apply->op != Op::Or) return std::nullopt;
  const bool decisive = apply->op == Op::Or;
  const auto a = holds(apply->operands[0], values);
  const auto b = holds(apply->operands[1], values);
  if (a == decisive || b == decisive) return decisive;
  return a && b ? std::optional(!decisive) : std::nullopt;
}

Program fix_sizes(const Program& program, const Sizes& values) {
  const Substitution substitution = checked_substitution(program, values);
  Program fixed = program;
  std::erase_if(fixed.sizes, [&](const std::string& name) { return values.contains(name); });
  std::erase_if(fixed.parameters, [&](const Parameter& parameter) {
    return parameter.role == Role::Size && values.contains(parameter.buffer.name);
  });
  for (Parameter& parameter : fixed.parameters) {
    check_shape(parameter, values);
    for (Index& dimension : parameter.buffer.shape) {
      dimension = substitute(dimension, substitution);
    }
  }
  fixed.requirements.clear();
  for (const Expr& requirement : program.requirements) {
    const auto verdict = holds(requirement, values);
    if (verdict == false) {
      fail("kernel {} needs {}, which does not hold when {}", program.name, to_text(requirement),
           describe(values, variables_of(requirement)));
    }
    if (!verdict) fixed.requirements.push_back(substitute(requirement, substitution));
  }
  fixed.body = substitute(program.body, substitution);
  for (RuledCall& call : fixed.ruled_calls) {
    call = call.substituted(substitution);
  }
  return fixed;
}

}  // namespace dojo
