// Element-wise arithmetic, comparisons, logic and conversions.
#include <numbers>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/tensors.h"

namespace dojo::onnx {
namespace {

using BinaryRule = std::function<Expr(const Expr&, const Expr&)>;

/// Any number of operands are joined from the left.
void join_elements(Call& call, std::optional<Type> type, const BinaryRule& rule) {
  Buffer total = call.input(0);
  for (std::size_t position = 1; position < call.input_count(); ++position) {
    total = map_elements(call.graph, type.value_or(total.type), {total, call.input(position)},
                         [&](const Exprs& x) { return rule(x[0], x[1]); });
  }
  call.give(total);
}

Expr power_of(const Expr& base, const Expr& exponent) {
  if (!is_float(base.type()) && !is_float(exponent.type()))
    return binary(Op::Pow, cast(Type::I64, base), cast(Type::I64, exponent));
  if (base.type() == exponent.type()) return binary(Op::Pow, base, exponent);
  const Expr exact = cast(Type::F64, exponent);
  const Expr wide = binary(Op::Pow, cast(Type::F64, base), exact);
  if (base.type() != Type::F32) return wide;
  // Rounding may make an exponent whole, or even.
  const Expr narrow = cast(Type::F32, exponent);
  return choose(equal(cast(Type::F64, narrow), exact), binary(Op::Pow, base, narrow),
                cast(Type::F32, wide));
}

void import_mod(Call& call) {
  const bool truncates = call.flag("fmod");
  join_elements(call, {}, [&](const Expr& a, const Expr& b) {
    return truncates ? truncated_remainder(a, b) : binary(Op::Mod, a, b);
  });
}

void import_bit_shift(Call& call) {
  const bool is_left = call.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  const double bits = bit_size(call.input(0).type);
  join_elements(call, {}, [&](const Expr& a, const Expr& b) {
    const Expr emptied =
        is_left ? number(0, a.type()) : choose(less(a, 0), number(-1, a.type()), 0);
    const Expr shifted = binary(is_left ? Op::ShiftLeft : Op::ShiftRight, a, b);
    return choose(both(at_most(0, b), less(b, bits)), shifted, emptied);
  });
}

void import_mean(Call& call) {
  call.give(map_elements(call.graph, call.input(0).type, call.inputs(), [](const Exprs& x) {
    Expr total = x.front();
    for (std::size_t position = 1; position < x.size(); ++position) {
      total = total + x[position];
    }
    return total / static_cast<double>(x.size());
  }));
}

/// Null unless the tensor is `e / sum(e)` with `e = exp(x - max(x))`.
const Load* softmax_total(const Graph& graph, const Buffer& tensor) {
  const auto formula_of = [&](const Expr& value) -> const Expr* {
    const auto* formula =
        value.as<Load>() ? graph.node(value.as<Load>()->access.buffer).as<Formula>() : nullptr;
    return formula ? &formula->value : nullptr;
  };
  const auto is_reduction_of = [&](const Expr& value, Reduction kind, const Expr& term) {
    const auto* reduction = formula_of(value) ? formula_of(value)->as<Reduce>() : nullptr;
    if (!reduction || reduction->reduction != kind || reduction->ranges.size() != 1) return false;
    Substitution along;
    for (std::size_t dimension = 0; dimension < tensor.shape.size(); ++dimension) {
      const Range& range = reduction->ranges.front();
      if (depends_on(value, *axis(dimension).as_variable()) ||
          range.stop != tensor.shape[dimension])
        continue;
      along[range.name] = axis(dimension);
    }
    return substitute(reduction->body, along) == term;
  };
  const auto* formula = graph.node(tensor.name).as<Formula>();
  const Apply* quotient = formula ? as_op(formula->value, Op::Div) : nullptr;
  const Expr* weight = quotient ? formula_of(quotient->operands[0]) : nullptr;
  const Apply* power = weight ? as_op(*weight, Op::Exp) : nullptr;
  const Apply* shifted = power ? as_op(power->operands[0], Op::Sub) : nullptr;
  const bool is_softmax =
      shifted && is_reduction_of(shifted->operands[1], Reduction::Max, shifted->operands[0]) &&
      is_reduction_of(quotient->operands[1], Reduction::Sum, quotient->operands[0]);
  return is_softmax ? quotient->operands[1].as<Load>() : nullptr;
}

/// A softmax is NaN in whole rows, just where its total is. Testing that keeps attention fusible.
void import_is_nan(Call& call) {
  const Buffer& x = call.input(0);
  const auto test = [](const Exprs& each) { return unary(Op::IsNan, each[0]); };
  const Load* total = softmax_total(call.graph, x);
  if (!total) return call.give(map_elements(call.graph, Type::Bool, {x}, test));
  const Indices subscripts = total->access.subscripts;
  const Buffer rows =
      map_elements(call.graph, Type::Bool, {call.graph.node(total->access.buffer).buffer}, test);
  call.give(Type::Bool, x.shape, [&](const Indices&) { return read(rows, subscripts); });
}

void import_is_inf(Call& call) {
  const Expr negative = truth(call.flag("detect_negative", true));
  const Expr positive = truth(call.flag("detect_positive", true));
  call.give(map_elements(call.graph, Type::Bool, {call.input(0)}, [&](const Exprs& x) {
    return either(both(negative, equal(x[0], -kInfinity)), both(positive, equal(x[0], kInfinity)));
  }));
}

void import_clip(Call& call) {
  const Buffer& x = call.input(0);
  const auto limit = [&](std::size_t position, const char* name,
                         double sign) -> std::optional<Operand> {
    if (call.has_attribute(name)) return Operand(call.real(name));
    if (call.has(position)) return Operand(call.scalar(position));
    // A missing limit is the largest finite number, so an infinity does not pass.
    if (x.type == Type::F64) return Operand(sign * std::numeric_limits<double>::max());
    if (is_float(x.type)) return Operand(sign * std::numeric_limits<float>::max());
    return std::nullopt;
  };
  // `max` and `min` share their slope at a tie, where PyTorch gives all of it to the value.
  const auto bounded = [&](Op op, const Expr& value, const Operand& bound) {
    if (!call.graph.has_slopes) return binary(op, value, bound);
    return choose(op == Op::Max ? less(value, bound) : less(bound, value), bound, value);
  };
  call.give(x.type, x.shape, [&](const Indices& at) {
    Expr value = read(x, at);
    if (const auto low = limit(1, "min", -1)) value = bounded(Op::Max, value, *low);
    if (const auto high = limit(2, "max", 1)) value = bounded(Op::Min, value, *high);
    return value;
  });
}

void import_cast(Call& call, Type type) {
  // These concern only 8-bit floats.
  call.ignore("saturate");
  call.ignore("round_mode");
  const Buffer& x = call.input(0);
  if (!is_nibble(type) || !is_float(x.type)) return call.give(converted(call.graph, x, type));
  // What does not fit is undefined, and 0 in ONNX's own tests.
  const auto least = static_cast<double>(lowest_integer(type));
  const auto most = static_cast<double>(highest_integer(type));
  call.give(type, x.shape, [&](const Indices& at) {
    const Expr fits = both(less(least - 1, read(x, at)), less(read(x, at), most + 1));
    return choose(fits, cast(type, read(x, at)), 0);
  });
}

void import_bit_cast(Call& call) {
  const Type from = call.input(0).type;
  const Type to = type_numbered(call.integer("to"));
  if (bit_size(from) != bit_size(to) || is_float(from) || !is_integer(to)) {
    fail("reading the bits of {} as {} is not supported", type_name(from), type_name(to));
  }
  call.give(converted(call.graph, call.input(0), to));
}

void add_binary(Operators& operators) {
  const auto add = [&](const char* name, std::optional<Type> type, const BinaryRule& rule) {
    operators[name] = [=](Call& call) { join_elements(call, type, rule); };
  };
  const std::map<const char*, Op> plain{{"Add", Op::Add},           {"Sum", Op::Add},
                                        {"Sub", Op::Sub},           {"Mul", Op::Mul},
                                        {"Max", Op::Max},           {"Min", Op::Min},
                                        {"And", Op::And},           {"Or", Op::Or},
                                        {"BitwiseAnd", Op::BitAnd}, {"BitwiseOr", Op::BitOr},
                                        {"BitwiseXor", Op::BitXor}};
  for (const auto& [name, op] : plain) {
    add(name, {}, [op = op](const Expr& a, const Expr& b) { return binary(op, a, b); });
  }
  const std::map<const char*, Op> tests{{"Equal", Op::Equal},
                                        {"Xor", Op::NotEqual},
                                        {"Less", Op::Less},
                                        {"Greater", Op::Greater},
                                        {"LessOrEqual", Op::LessEqual},
                                        {"GreaterOrEqual", Op::GreaterEqual}};
  for (const auto& [name, op] : tests) {
    add(name, Type::Bool,
        [op = op](const Expr& a, const Expr& b) { return binary(op, as_number(a), as_number(b)); });
  }
  add("Div", {}, truncated_quotient);
  add("Pow", {}, power_of);
  add("PRelu", {},
      [](const Expr& x, const Expr& slope) { return choose(less(x, 0), x * slope, x); });
}

void add_unary(Operators& operators) {
  const auto add = [&](const char* name, const std::function<Expr(const Expr&)>& rule) {
    operators[name] = [=](Call& call) {
      const Buffer& x = call.input(0);
      call.give(x.type, x.shape, [&](const Indices& at) { return rule(read(x, at)); });
    };
  };
  const std::map<const char*, Op> plain{
      {"Abs", Op::Abs},   {"Neg", Op::Neg},     {"Not", Op::Not},   {"BitwiseNot", Op::BitNot},
      {"Exp", Op::Exp},   {"Expm1", Op::Expm1}, {"Log", Op::Log},   {"Log1p", Op::Log1p},
      {"Sqrt", Op::Sqrt}, {"Tanh", Op::Tanh},   {"Erf", Op::Erf},   {"Sin", Op::Sin},
      {"Cos", Op::Cos},   {"Floor", Op::Floor}, {"Ceil", Op::Ceil}, {"Round", Op::Round}};
  for (const auto& [name, op] : plain) {
    add(name, [op = op](const Expr& x) { return unary(op, x); });
  }
  add("Reciprocal", [](const Expr& x) { return 1 / x; });
  add("Sign", [](const Expr& x) { return choose(less(0, x), 1, choose(less(x, 0), -1, x)); });
  add("Tan", tan_of);
  add("Asin", asin_of);
  add("Acos", acos_of);
  add("Atan", atan_of);
  add("Sinh", sinh_of);
  add("Cosh", cosh_of);
  add("Asinh", asinh_of);
  add("Acosh", acosh_of);
  add("Atanh", atanh_of);
}

}  // namespace

void add_arithmetic(Operators& operators) {
  add_unary(operators);
  add_binary(operators);
  operators["Mod"] = import_mod;
  operators["BitShift"] = import_bit_shift;
  operators["Mean"] = import_mean;
  operators["IsNaN"] = import_is_nan;
  operators["IsInf"] = import_is_inf;
  operators["Clip"] = import_clip;
  operators["Cast"] = [](Call& call) { import_cast(call, type_numbered(call.integer("to"))); };
  operators["CastLike"] = [](Call& call) { import_cast(call, call.input(1).type); };
  operators["BitCast"] = import_bit_cast;
  operators["Where"] = [](Call& call) {
    call.give(map_elements(call.graph, call.input(1).type,
                           {call.input(0), call.input(1), call.input(2)},
                           [](const Exprs& x) { return choose(x[0], x[1], x[2]); }));
  };
}

}  // namespace dojo::onnx
