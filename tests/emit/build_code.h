// Shorthand for writing lowered code by hand.
#pragma once

#include <string>
#include <vector>

#include "backend/lower/code.h"

namespace dojo::emit_test {

using code::Primitive;
using code::Statement;
using code::Statements;
using code::Value;
using code::ValueType;

inline Index var(const std::string& name) { return Index::variable(name); }

template <class Node>
Value make(ValueType type, Node node) {
  return std::make_shared<const code::ValueNode>(code::ValueNode{type, std::move(node)});
}

inline Value number(double value, ValueType type) {
  if (is_float(type.element)) return make(type, Constant{.real = value});
  return make(type, Constant{.integer = static_cast<std::int64_t>(value)});
}

inline Value boolean(bool value) { return number(value ? 1 : 0, {Type::Bool}); }
inline Value index(const Index& value) { return make({Type::I64}, value); }
inline Value local(const std::string& name, ValueType type) {
  return make(type, code::Variable{name});
}

inline Value at(const std::string& buffer, Type stored, const Index& offset = 0) {
  return make({compute_type(stored)}, code::Address{buffer, stored, offset});
}

inline Value compute(Op op, const std::vector<Value>& operands) {
  ValueType type = operands.back()->type;
  if (is_comparison(op) || op == Op::IsNan) type.element = Type::Bool;
  return make(type, code::Compute{op, operands});
}

inline Value convert(Type to, const Value& operand) {
  return make({compute_type(to), operand->type.lanes}, code::Convert{to, operand});
}

inline Value call(Primitive primitive, ValueType type, std::vector<Value> operands = {},
                  std::vector<int> constants = {}) {
  return make(type, code::Call{primitive, std::move(operands), std::move(constants)});
}

inline Value load(const Value& address, int lanes = 1) {
  return call(Primitive::Load, {address->type.element, lanes}, {address});
}

inline Statement effect(Primitive primitive, std::vector<Value> operands = {}) {
  return {code::Effect{call(primitive, {}, std::move(operands))}};
}

inline Statement store(const Value& address, const Value& value) {
  return effect(Primitive::Store, {address, value});
}

inline Statement loop(Range range, Statements body) {
  return {code::For{std::move(range), std::nullopt, std::move(body)}};
}

inline Statement when(const Value& condition, Statements body, Statements otherwise = {}) {
  return {code::Branch{condition, std::move(body), std::move(otherwise)}};
}

/// Runs the body if the size `which` has this value.
inline Statement when_chosen(std::size_t choice, Statements body) {
  return when(compute(Op::Equal, {index(var("which")), index(static_cast<std::int64_t>(choice))}),
              std::move(body));
}

/// Puts the body in a C function of its own, which keeps a large test quick to compile.
inline Statement apart(Statements body) {
  return {code::For{{"once", 0, 1}, code::Threading{boolean(false)}, std::move(body)}};
}

inline Parameter parameter(const std::string& name, Role role, Type type,
                           std::vector<Index> shape = {}) {
  return {.buffer = {name, type, std::move(shape)}, .role = role};
}

}  // namespace dojo::emit_test
