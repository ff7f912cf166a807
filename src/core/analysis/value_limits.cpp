#include "core/analysis/value_limits.h"

namespace dojo {
namespace {

ValueLimits limits_of_type(Type type) { return {lowest_integer(type), highest_integer(type)}; }

}  // namespace

bool ValueLimits::fit(Type type) const {
  return least >= lowest_integer(type) && most <= highest_integer(type);
}

Type ValueLimits::narrowest_type() const {
  for (const Type type : {Type::I8, Type::U8, Type::I16}) {
    if (fit(type)) return type;
  }
  return Type::I32;
}

ValueLimits limits_of_value(const Expr& value) {
  const ValueLimits any = limits_of_type(Type::I32);
  if (const auto* constant = value.as<Constant>()) return {constant->integer, constant->integer};
  if (const auto* read = value.as<Load>()) return limits_of_type(read->stored);
  if (const auto* conversion = value.as<Cast>()) return limits_of_type(conversion->to);
  if (const Apply* choice = as_op(value, Op::Select)) {
    const ValueLimits a = limits_of_value(choice->operands[1]);
    const ValueLimits b = limits_of_value(choice->operands[2]);
    return {std::min(a.least, b.least), std::max(a.most, b.most)};
  }
  const Apply* sum = as_op(value, Op::Add);
  const Apply* both = sum ? sum : as_op(value, Op::Sub);
  if (!both) return any;
  const ValueLimits a = limits_of_value(both->operands[0]);
  const ValueLimits b = limits_of_value(both->operands[1]);
  const ValueLimits exact = sum ? ValueLimits{a.least + b.least, a.most + b.most}
                                : ValueLimits{a.least - b.most, a.most - b.least};
  return exact.least >= any.least && exact.most <= any.most ? exact : any;
}

}  // namespace dojo
