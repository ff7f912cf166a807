// Functions of one element.
#include <numbers>

#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

using UnaryRule = std::function<Expr(const Expr&)>;

void add_unary(Operators& operators, const std::string& name, const UnaryRule& rule) {
  operators[name] = [rule](Call& call) {
    call.give([&](const Indices& at) { return rule(call.element("self", call.type(), at)); });
  };
}

/// Of those that leave an integer as it is.
void add_rounding(Operators& operators, const std::string& name, const UnaryRule& rule) {
  add_unary(operators, name, [rule](const Expr& x) { return is_float(x.type()) ? rule(x) : x; });
}

/// Of those that are false of every integer.
void add_float_test(Operators& operators, const std::string& name, const UnaryRule& rule) {
  operators[name] = [rule](Call& call) {
    const Buffer& x = call.tensor("self");
    call.give(
        [&](const Indices& at) { return is_float(x.type) ? rule(read(x, at)) : truth(false); });
  };
}

Expr sign_of(const Expr& signed_or_bool) {
  const Expr x = as_number(signed_or_bool);
  return choose(less(0, x), 1, choose(less(x, 0), number(-1, x.type()), 0));
}

/// It is worked out in f64, where an exact power stays exact once it is rounded.
Expr logarithm_in(double log_of_base, const Expr& x) {
  return cast(x.type(), log_of(cast(Type::F64, x)) / log_of_base);
}

void import_gelu(Call& call) {
  const auto rule = call.text("approximate") == "tanh" ? tanh_gelu : exact_gelu;
  call.give([&](const Indices& at) { return rule(call.element("self", call.type(), at)); });
}

void add_elementary(Operators& operators) {
  const std::map<const char*, Op> plain{
      {"neg", Op::Neg},     {"exp", Op::Exp},   {"expm1", Op::Expm1}, {"log", Op::Log},
      {"log1p", Op::Log1p}, {"sqrt", Op::Sqrt}, {"tanh", Op::Tanh},   {"erf", Op::Erf},
      {"sin", Op::Sin},     {"cos", Op::Cos}};
  for (const auto& [name, op] : plain) {
    add_unary(operators, name, [op = op](const Expr& x) { return unary(op, x); });
  }
  const std::map<const char*, Expr (*)(const Expr&)> composed{
      {"tan", tan_of},     {"asin", asin_of},       {"acos", acos_of},   {"atan", atan_of},
      {"sinh", sinh_of},   {"cosh", cosh_of},       {"asinh", asinh_of}, {"acosh", acosh_of},
      {"atanh", atanh_of}, {"sigmoid", sigmoid_of}, {"sign", sign_of}};
  for (const auto& [name, rule] : composed) {
    add_unary(operators, name, rule);
  }
  add_unary(operators, "reciprocal", [](const Expr& x) { return 1 / x; });
  add_unary(operators, "rsqrt", [](const Expr& x) { return 1 / sqrt_of(x); });
  add_unary(operators, "exp2", [](const Expr& x) { return binary(Op::Pow, 2, x); });
  add_unary(operators, "log2", [](const Expr& x) { return logarithm_in(std::numbers::ln2, x); });
  add_unary(operators, "log10", [](const Expr& x) { return logarithm_in(std::numbers::ln10, x); });
}

}  // namespace

void add_functions(Operators& operators) {
  add_elementary(operators);
  add_unary(operators, "abs", [](const Expr& x) { return abs_of(as_number(x)); });
  add_unary(operators, "relu", [](const Expr& x) { return maximum(x, 0); });
  add_unary(operators, "silu", [](const Expr& x) { return x / (1 + exp_of(-x)); });
  operators["gelu"] = import_gelu;
  for (const char* name : {"bitwise_not", "logical_not"}) {
    add_unary(operators, name, [](const Expr& x) {
      return unary(x.type() == Type::Bool ? Op::Not : Op::BitNot, x);
    });
  }
  add_rounding(operators, "floor", floor_of);
  add_rounding(operators, "ceil", [](const Expr& x) { return unary(Op::Ceil, x); });
  add_rounding(operators, "round", [](const Expr& x) { return unary(Op::Round, x); });
  add_rounding(operators, "trunc", towards_zero);
  add_float_test(operators, "isnan", [](const Expr& x) { return unary(Op::IsNan, x); });
  add_float_test(operators, "isinf", [](const Expr& x) { return equal(abs_of(x), kInfinity); });
}

}  // namespace dojo::aten
