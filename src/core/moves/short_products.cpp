#include "core/moves/short_products.h"

#include <algorithm>

#include "core/analysis/contraction.h"
#include "core/moves/build.h"

namespace dojo {
namespace {

struct ValueLimits {
  std::int64_t least;
  std::int64_t most;
};

ValueLimits limits_of_type(Type type) { return {lowest_integer(type), highest_integer(type)}; }

/// Of an i32 value. Arithmetic that might wrap has those of the type.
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

bool is_short_factor(const Expr& factor, const std::string& index) {
  const ValueLimits limits = limits_of_value(factor);
  return limits.least >= lowest_integer(Type::I16) && limits.most <= highest_integer(Type::I16) &&
         depends_on(factor, index) && !buffers_read(factor).empty() && !has_reduction(factor);
}

}  // namespace

std::optional<Expr> find_short_products(const Assign& statement, const std::string& index) {
  for (const Expr& found : outermost_reductions(statement.value)) {
    const std::optional<Contraction> product = as_contraction(found);
    if (product && product->first.type() == Type::I32 && names_of(product->terms).contains(index) &&
        is_short_factor(product->first, index) && is_short_factor(product->second, index)) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace dojo
