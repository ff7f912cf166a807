// Builders of lowered values.
#pragma once

#include <utility>

#include "backend/lower/code.h"

namespace dojo::code {

/// The stop of the For that a `while` becomes.
inline constexpr std::int64_t kMostWhileSteps = std::int64_t{1} << 62;

template <class T>
Value make(ValueType type, T value) {
  return std::make_shared<const ValueNode>(ValueNode{type, std::move(value)});
}

inline Value index(const Index& value) { return make({Type::I64}, value); }
inline Value zero(ValueType type) { return make(type, Constant{}); }
inline Value variable(const std::string& name, ValueType type) {
  return make(type, Variable{name});
}

inline Value compute(Op op, std::vector<Value> operands) {
  ValueType type = operands.back()->type;
  if (is_comparison(op) || op == Op::IsNan) type.element = Type::Bool;
  return make(type, Compute{op, std::move(operands)});
}

inline Value convert(Type to, const Value& operand) {
  if (to == operand->type.element) return operand;
  return make({compute_type(to), operand->type.lanes}, Convert{to, operand});
}

/// Null operands, which stand for absent masks, are left out.
inline Value call(Primitive primitive, ValueType type, std::vector<Value> operands,
                  std::vector<int> constants = {}) {
  std::erase(operands, nullptr);
  return make(type, Call{primitive, std::move(operands), std::move(constants)});
}

inline Statement effect(Primitive primitive, std::vector<Value> operands = {}) {
  return {Effect{call(primitive, {}, std::move(operands))}};
}

inline Value splat(const Value& value, int lanes) {
  if (value->type.lanes == lanes) return value;
  const ValueType type{value->type.element, lanes};
  if (const auto* constant = std::get_if<Constant>(&value->value)) return make(type, *constant);
  return call(Primitive::Splat, type, {value});
}

inline Value first_lanes(const Index& count, int lanes) {
  return call(Primitive::FirstLanes, {Type::Bool, lanes}, {index(count)});
}

inline Value any_lane(const Value& mask) {
  return mask->type.lanes == 1 ? mask : call(Primitive::AnyLane, {Type::Bool}, {mask});
}

/// `outer` may be null, for all lanes.
inline Value within(const Value& outer, const Value& mask) {
  return outer ? compute(Op::And, {outer, mask}) : mask;
}

}  // namespace dojo::code
