#include "core/graph/terms.h"

#include "core/ir/print.h"
#include "support/array.h"

namespace dojo::graph {
namespace {

Expr checked_operate(Op op, std::vector<Expr> operands) {
  if (is_well_typed(op, operands)) return operate(op, std::move(operands));
  std::string types;
  for (const Expr& operand : operands) {
    types += fmt::format("{}{}", types.empty() ? "" : ", ", type_name(operand.type()));
  }
  fail("it would need {}({}), and those types do not suit", op_name(op), types);
}

Type common_type(const Operand& a, const Operand& b) {
  return a.type().value_or(b.type().value_or(Type::F64));
}

}  // namespace

std::optional<Type> Operand::type() const {
  return value_ ? std::optional(value_->type()) : std::nullopt;
}

Expr Operand::as(Type type) const { return value_ ? *value_ : number(number_, type); }

Expr number(double value, Type type) {
  if (is_float(type)) return real_constant(value, type);
  return integer_constant(saturate_integer(value, type), type);
}

Expr truth(bool value) { return integer_constant(value ? 1 : 0, Type::Bool); }

Expr unary(Op op, const Expr& operand) { return checked_operate(op, {operand}); }

Expr binary(Op op, const Operand& a, const Operand& b) {
  const Type type = common_type(a, b);
  return checked_operate(op, {a.as(type), b.as(type)});
}

Expr choose(const Expr& condition, const Operand& yes, const Operand& no) {
  const Type type = common_type(yes, no);
  return checked_operate(Op::Select, {condition, yes.as(type), no.as(type)});
}

Expr counted(const Index& index, Type type) { return cast(compute_type(type), index_value(index)); }

Index product_of(const Indices& shape) {
  Index product = 1;
  for (const Index& extent : shape) {
    product = product * extent;
  }
  return product;
}

Indices indices_of(const std::vector<Range>& ranges) {
  Indices indices;
  for (const Range& range : ranges) {
    indices.push_back(index_of(range));
  }
  return indices;
}

std::string shape_text(const Indices& shape) {
  std::string text;
  for (const Index& extent : shape) {
    text += (text.empty() ? "" : ", ") + to_text(extent);
  }
  return '[' + text + ']';
}

}  // namespace dojo::graph
