#include "core/moves/masking.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/moves/build.h"

namespace dojo {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Expr assuming(const Expr& value, const Expr& condition, bool truth) {
  return rewrite(value, [&](const Expr& part) {
    const Apply* choice = as_op(part, Op::Select);
    return choice && choice->operands[0] == condition ? choice->operands[truth ? 1 : 2] : part;
  });
}

bool is_positive_constant(const Expr& value) {
  const auto* constant = value.as<Constant>();
  return constant && constant->real > 0 && constant->real < kInfinity;
}

Expr exp_of_masked(const Expr& exponential) {
  const Expr& argument = exponential.as<Apply>()->operands[0];
  const Type type = argument.type();
  if (is_constant(argument, -kInfinity)) return real_constant(0, type);
  const Apply* difference = as_op(argument, Op::Sub);
  if (!difference || !is_constant(difference->operands[0], -kInfinity)) return exponential;
  const Expr is_ordinary = operate(Op::Greater, {difference->operands[1], difference->operands[0]});
  return operate(Op::Select,
                 {is_ordinary, real_constant(0, type), real_constant(std::nan(""), type)});
}

/// Of floats this loses the factor's NaN or infinity.
Expr without_factor_of_zero(const Expr& part, const std::string& index) {
  const Apply* product = as_op(part, Op::Mul);
  if (!product) return part;
  const Expr& a = product->operands[0];
  const Expr& b = product->operands[1];
  if (vanishes(a) && depends_on(b, index)) return a;
  return vanishes(b) && depends_on(a, index) ? b : part;
}

Expr fold_masked(const Expr& part, const std::string& index) {
  if (as_op(part, Op::Exp)) return exp_of_masked(part);
  if (!is_float(part.type())) return without_factor_of_zero(part, index);
  const auto* apply = part.as<Apply>();
  if (!apply || (apply->op != Op::Mul && apply->op != Op::Div)) return part;
  const Expr& a = apply->operands[0];
  return is_constant(a, -kInfinity) && is_positive_constant(apply->operands[1]) ? a : part;
}

std::vector<Expr> conditions_on(const std::string& index, const Expr& value, const Names& known) {
  std::vector<Expr> conditions;
  for_each_expr(value, [&](const Expr& part) {
    const Apply* choice = as_op(part, Op::Select);
    if (choice && depends_on(choice->operands[0], index) &&
        std::ranges::includes(known, variables_of(choice->operands[0]))) {
      conditions.push_back(choice->operands[0]);
    }
  });
  return conditions;
}

}  // namespace

bool vanishes(const Expr& value) {
  if (const auto* constant = value.as<Constant>()) {
    return is_constant(value, 0) || std::isnan(constant->real);
  }
  const auto* apply = value.as<Apply>();
  if (!apply) return false;
  switch (apply->op) {
    case Op::Select: return vanishes(apply->operands[1]) && vanishes(apply->operands[2]);
    case Op::Mul: return vanishes(apply->operands[0]) || vanishes(apply->operands[1]);
    case Op::Div: return vanishes(apply->operands[0]);
    default: return false;
  }
}

std::optional<Masking> find_masking(const Expr& value, const Range& range, const Facts& outside,
                                    bool must_be_steady) {
  const auto steadied = [&](const Expr& part) {
    return must_be_steady ? part : without_factor_of_zero(part, range.name);
  };
  for (const Expr& condition : conditions_on(range.name, value, variables_of(value))) {
    for (const bool truth : {true, false}) {
      const Constraints constraints = constraints_of(condition, truth);
      if (!constraints.exact) continue;
      const auto live_range = restrict_range(range, constraints.nonnegative, outside);
      const Expr masked = rewrite(assuming(value, condition, !truth),
                                  [&](const Expr& part) { return fold_masked(part, range.name); });
      if (!live_range || depends_on(rewrite(masked, steadied), range.name)) continue;
      return Masking{*live_range, truth ? condition : operate(Op::Not, {condition}),
                     assuming(value, condition, truth), masked};
    }
  }
  return std::nullopt;
}

ZeroProduct split_zero_product(const Expr& value, const std::string& index) {
  const auto* apply = value.as<Apply>();
  if (!apply || (apply->op != Op::Mul && apply->op != Op::Div) || !vanishes(value)) return {value};
  std::vector<Expr> operands = apply->operands;
  const std::size_t nought = vanishes(operands[0]) ? 0 : 1;
  ZeroProduct product = split_zero_product(operands[nought], index);
  if (const Expr& other = operands[1 - nought]; depends_on(other, index)) {
    product.changing.push_back(operate(apply->op, {integer_constant(0, value.type()), other}));
  } else {
    operands[nought] = product.steady;
    product.steady = operate(apply->op, operands);
  }
  return product;
}

}  // namespace dojo
