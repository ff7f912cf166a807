// Operators on two or three elements, after PyTorch's promotion of their types.
#include "frontend/aten/operators.h"

namespace dojo::aten {
namespace {

using BinaryRule = std::function<Expr(Call&, const Expr&, const Expr&)>;

void add_binary(Operators& operators, const std::string& name, const BinaryRule& rule) {
  operators[name] = [rule](Call& call) {
    const Type type = call.type();
    call.give([&](const Indices& at) {
      return rule(call, as_number(call.element(call.name_at(0), type, at)),
                  as_number(call.element(call.name_at(1), type, at)));
    });
  };
}

Expr times_alpha(Call& call, const Expr& x) {
  return call.known_number("alpha") == 1 ? x : x * call.element("alpha", x.type());
}

/// An integer divisor of 0 is an error. It becomes a subscript that is out of bounds.
Expr checked_divisor(Call& call, const Expr& divisor) {
  if (is_float(divisor.type()) || (divisor.as<Constant>() && !is_constant(divisor, 0)))
    return divisor;
  const Buffer zeros = call.graph.add_stored(Array::zeros(divisor.type(), {2}), /*is_opaque=*/true);
  return divisor + read(zeros, {to_index(choose(equal(divisor, 0), index_value(2), 0))});
}

Expr divided(Call& call, const Expr& a, const Expr& b) {
  const std::string mode = call.text("rounding_mode");
  if (mode == "floor") return binary(Op::FloorDiv, a, checked_divisor(call, b));
  if (mode.empty()) return a / b;
  return is_float(a.type()) ? towards_zero(a / b) : truncated_quotient(a, checked_divisor(call, b));
}

Expr raised(Call& call, const Expr& base, const Expr& exponent) {
  if (!is_float(base.type())) {
    const Expr of_negative =
        choose(equal(abs_of(base), 1), choose(equal(binary(Op::Mod, exponent, 2), 0), 1, base), 0);
    return choose(less(exponent, 0), of_negative, binary(Op::Pow, base, maximum(exponent, 0)));
  }
  // PyTorch takes these for roots, which differ from powers at -0 and -inf.
  const std::optional<double> known = call.known_number("exponent");
  if (known == 0.5) return sqrt_of(base);
  if (known == -0.5) return 1 / sqrt_of(base);
  return binary(Op::Pow, base, exponent);
}

Expr shifted(Call& call, Op op, const Expr& a, const Expr& b) {
  const Expr emptied =
      op == Op::ShiftLeft ? number(0, a.type()) : choose(less(a, 0), number(-1, a.type()), 0);
  return choose(both(at_most(0, b), less(b, bit_size(call.type()))), binary(op, a, b), emptied);
}

Expr ignoring_nan(Op op, const Expr& a, const Expr& b) {
  if (!is_float(a.type())) return binary(op, a, b);
  return choose(unary(Op::IsNan, a), b, choose(unary(Op::IsNan, b), a, binary(op, a, b)));
}

/// Without the overflow of the squares.
Expr hypotenuse(Call& /*call*/, const Expr& a, const Expr& b) {
  const Expr larger = maximum(abs_of(a), abs_of(b));
  const Expr ratio = minimum(abs_of(a), abs_of(b)) / larger;
  const Expr is_infinite = either(equal(abs_of(a), kInfinity), equal(abs_of(b), kInfinity));
  return choose(is_infinite, kInfinity,
                choose(equal(larger, 0), 0, larger * sqrt_of(1 + (ratio * ratio))));
}

void add_divisions(Operators& operators) {
  add_binary(operators, "div", divided);
  add_binary(operators, "floor_divide", [](Call& call, const Expr& a, const Expr& b) {
    return binary(Op::FloorDiv, a, checked_divisor(call, b));
  });
  add_binary(operators, "remainder", [](Call& call, const Expr& a, const Expr& b) {
    return binary(Op::Mod, a, checked_divisor(call, b));
  });
  add_binary(operators, "fmod", [](Call& call, const Expr& a, const Expr& b) {
    return truncated_remainder(a, checked_divisor(call, b));
  });
}

void add_plain_binaries(Operators& operators) {
  const std::map<const char*, Op> plain{
      {"mul", Op::Mul},           {"maximum", Op::Max},        {"minimum", Op::Min},
      {"atan2", Op::Atan2},       {"bitwise_and", Op::BitAnd}, {"bitwise_or", Op::BitOr},
      {"bitwise_xor", Op::BitXor}};
  for (const auto& [name, op] : plain) {
    add_binary(operators, name,
               [op = op](Call&, const Expr& a, const Expr& b) { return binary(op, a, b); });
  }
  const std::map<const char*, Op> shifts{{"bitwise_left_shift", Op::ShiftLeft},
                                         {"__lshift__", Op::ShiftLeft},
                                         {"bitwise_right_shift", Op::ShiftRight},
                                         {"__rshift__", Op::ShiftRight}};
  for (const auto& [name, op] : shifts) {
    add_binary(operators, name, [op = op](Call& call, const Expr& a, const Expr& b) {
      return shifted(call, op, a, b);
    });
  }
  for (const auto& [name, op] : {std::pair("fmax", Op::Max), std::pair("fmin", Op::Min)}) {
    add_binary(operators, name,
               [op = op](Call&, const Expr& a, const Expr& b) { return ignoring_nan(op, a, b); });
  }
}

/// A number is compared as the tensor would hold it.
void import_comparison(Call& call, Op op) {
  const Type type = call.promoted_type();
  call.give([&](const Indices& at) {
    const auto side = [&](const char* name) {
      const Expr value = call.element(name, type, at);
      const bool is_held = call.is_tensor(name) && call.tensor(name).type == type;
      return as_number(is_held ? value : cast(type, value));
    };
    return binary(op, side("self"), side("other"));
  });
}

void add_tests(Operators& operators) {
  const std::map<const char*, Op> comparisons{{"eq", Op::Equal},   {"ne", Op::NotEqual},
                                              {"lt", Op::Less},    {"le", Op::LessEqual},
                                              {"gt", Op::Greater}, {"ge", Op::GreaterEqual}};
  for (const auto& [name, op] : comparisons) {
    operators[name] = [op = op](Call& call) { import_comparison(call, op); };
  }
  const std::map<const char*, Op> logical{
      {"logical_and", Op::BitAnd}, {"logical_or", Op::BitOr}, {"logical_xor", Op::BitXor}};
  for (const auto& [name, op] : logical) {
    add_binary(operators, name,
               [op = op](Call&, const Expr& a, const Expr& b) { return binary(op, a, b); });
  }
}

void import_clamp(Call& call) {
  call.give([&](const Indices& at) {
    const auto element = [&](const char* name) {
      return as_number(call.element(name, call.type(), at));
    };
    Expr value = element("self");
    if (call.has("min")) value = maximum(value, element("min"));
    if (call.has("max")) value = minimum(value, element("max"));
    return value;
  });
}

void import_where(Call& call) {
  call.give([&](const Indices& at) {
    return choose(call.element("condition", Type::Bool, at), call.element("self", call.type(), at),
                  call.element("other", call.type(), at));
  });
}

/// From the nearer end, so that a weight of 1 gives just the end.
void import_lerp(Call& call) {
  call.give([&](const Indices& at) {
    const Expr start = call.element("self", call.type(), at);
    const Expr end = call.element("end", call.type(), at);
    const Expr weight = call.element("weight", call.type(), at);
    return choose(less(abs_of(weight), 0.5), start + (weight * (end - start)),
                  end - ((end - start) * (1 - weight)));
  });
}

void import_multiply_add(Call& call) {
  call.give([&](const Indices& at) {
    const auto operand = [&](std::size_t place) {
      return call.element(call.name_at(place), call.type(), at);
    };
    return (operand(0) * operand(1)) + operand(2);
  });
}

}  // namespace

void add_arithmetic(Operators& operators) {
  add_binary(operators, "add",
             [](Call& call, const Expr& a, const Expr& b) { return a + times_alpha(call, b); });
  add_binary(operators, "sub",
             [](Call& call, const Expr& a, const Expr& b) { return a - times_alpha(call, b); });
  add_binary(operators, "pow", raised);
  add_binary(operators, "hypot", hypotenuse);
  add_binary(operators, "logaddexp",
             [](Call&, const Expr& a, const Expr& b) { return log_add_exp(a, b); });
  add_plain_binaries(operators);
  add_divisions(operators);
  add_tests(operators);
  for (const char* name : {"clamp", "clamp_min", "clamp_max"}) {
    operators[name] = import_clamp;
  }
  operators["where"] = import_where;
  operators["fma"] = import_multiply_add;
  operators["lerp"] = import_lerp;
}

}  // namespace dojo::aten
