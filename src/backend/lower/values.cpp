#include "backend/lower/values.h"

#include "backend/lower/memory.h"
#include "core/analysis/uses.h"

namespace dojo::lowering {
namespace {

using code::Value;

/// The register numbers under which scalars, and their broadcasts, are remembered.
constexpr int kScalar = -1;
constexpr int kBroadcast = -2;

Value in_lanes(const Expr& expr, int lanes, const Scope& scope) {
  return lanes == 1 ? value(expr, scope) : spread(expr, scope);
}

/// `then_value if condition else else_value`, where each side's code is in its own frame.
Value branch_value(const Value& condition, Frame& then_frame, const Value& then_value,
                   Frame& else_frame, const Value& else_value, const Scope& scope) {
  const code::ValueType type = then_value->type;
  if (then_frame.is_empty() && else_frame.is_empty() && type.lanes == 1) {
    return code::compute(Op::Select, {condition, then_value, else_value});
  }
  const std::string result = scope.frame->let("t", code::zero(type), true);
  then_frame.add({code::Set{result, then_value}});
  else_frame.add({code::Set{result, else_value}});
  scope.frame->add({code::Branch{condition, then_frame.take(), else_frame.take()}});
  return code::variable(result, type);
}

Value choice(const Expr& condition, const Expr& a, const Expr& b, int lanes, const Scope& scope) {
  // Unrolling decides the tests of an index, and the C should not carry their dead sides.
  if (const auto decided = holds(condition, {})) return in_lanes(*decided ? a : b, lanes, scope);
  if (scope.varies(condition)) {
    const Value mask = scope.frame->bind(value(condition, scope));
    const auto side = [&](const Expr& expr, const Value& where) {
      Scope guarded = scope;
      guarded.guard = scope.frame->bind(code::within(scope.mask(), where));
      return spread(expr, guarded);
    };
    const Value then_value = side(a, mask);
    if (a.type() == Type::Bool && is_constant(b, 0))
      return code::compute(Op::And, {mask, then_value});
    const Value else_value = side(b, code::compute(Op::Not, {mask}));
    if (a.type() == Type::Bool && is_constant(a, 1))
      return code::compute(Op::Or, {mask, else_value});
    return code::compute(Op::Select, {mask, then_value, else_value});
  }
  const Value test = value(condition, scope);
  const auto side = [&](const Expr& expr, Frame& frame, bool truth) {
    const Facts facts = scope.facts_given(condition, truth);
    Scope inside = scope.in(frame);
    inside.facts = &facts;
    return in_lanes(expr, lanes, inside);
  };
  Frame then_frame = scope.frame->nested();
  Frame else_frame = scope.frame->nested();
  const Value then_value = side(a, then_frame, true);
  const Value else_value = side(b, else_frame, false);
  return branch_value(test, then_frame, then_value, else_frame, else_value, scope);
}

/// The lanes in which a ramp with a constant stride is not negative.
Value nonnegative_lanes(const Index& first, std::int64_t stride, int lanes) {
  if (stride < 0) return code::first_lanes(floor_div(first, -stride) + 1, lanes);
  return code::compute(Op::Not, {code::first_lanes(ceil_div(-first, stride), lanes)});
}

/// A comparison of indices as a run of lanes, which spares wide vector arithmetic.
Value compare_indices(const Expr& comparison, const Scope& scope) {
  const Constraints constraints = constraints_of(comparison);
  Value mask;
  for (const Index& constraint : constraints.nonnegative) {
    const auto ramp = as_ramp(constraint, scope);
    const auto stride = ramp ? ramp->stride.as_constant().value_or(0) : 0;
    if (!constraints.exact || stride == 0) return nullptr;
    mask = code::within(mask, nonnegative_lanes(ramp->first, stride, scope.lanes()));
  }
  return mask;
}

Value small_power(const Apply& power, int lanes, const Scope& scope) {
  const Expr& exponent = power.operands[1];
  const bool may_round = !scope.context().program.strict || !is_float(exponent.type());
  const auto base = [&] { return scope.frame->bind(in_lanes(power.operands[0], lanes, scope)); };
  if (is_constant(exponent, 1)) return base();
  for (const int count : {2, 3, 4}) {
    if (!is_constant(exponent, count) || (count > 2 && !may_round)) continue;
    const Value factor = base();
    Value product = factor;
    for (int more = 1; more < count; ++more) {
      product = code::compute(Op::Mul, {product, factor});
    }
    return product;
  }
  return nullptr;
}

Value operation(const Expr& expr, int lanes, const Scope& scope) {
  const Apply& apply = *expr.as<Apply>();
  const std::vector<Expr>& operands = apply.operands;
  const auto truth = [](int bit) { return integer_constant(bit, Type::Bool); };
  Value special;
  switch (apply.op) {
    case Op::Select: return choice(operands[0], operands[1], operands[2], lanes, scope);
    case Op::And: return choice(operands[0], operands[1], truth(0), lanes, scope);
    case Op::Or: return choice(operands[0], truth(1), operands[1], lanes, scope);
    case Op::Pow: special = small_power(apply, lanes, scope); break;
    default:
      if (lanes > 1 && is_comparison(apply.op)) special = compare_indices(expr, scope);
  }
  if (special) return special;
  std::vector<Value> values;
  values.reserve(operands.size());
  for (const Expr& operand : operands) {
    values.push_back(in_lanes(operand, lanes, scope));
  }
  return code::compute(apply.op, values);
}

/// An index narrowed to I32 wraps anyway, so it can be computed in narrow lanes.
Value narrow_ramp(const Cast& conversion, int lanes, const Scope& scope) {
  const auto* index = conversion.operand.as<IndexValue>();
  const auto ramp = index ? as_ramp(index->index, scope) : std::nullopt;
  if (conversion.to != Type::I32 || lanes == 1 || !ramp || ramp->stride != 1) return nullptr;
  const Value first = code::splat(code::convert(Type::I32, code::index(ramp->first)), lanes);
  return code::compute(Op::Add, {first, code::call(code::Primitive::Iota, {Type::I32, lanes}, {})});
}

Value computed(const Expr& expr, int lanes, const Scope& scope) {
  if (const auto* constant = expr.as<Constant>()) return code::make({expr.type()}, *constant);
  if (const auto* index = expr.as<IndexValue>()) {
    return lanes == 1 ? code::index(index->index) : index_lanes(index->index, scope);
  }
  if (const auto* conversion = expr.as<Cast>()) {
    if (Value narrow = narrow_ramp(*conversion, lanes, scope)) return narrow;
    return code::convert(conversion->to, value(conversion->operand, scope));
  }
  if (expr.as<Load>()) return load_value(expr, scope);
  if (expr.as<Apply>()) return operation(expr, lanes, scope);
  internal_error("a reduction must be opened before it is lowered");
}

/// Plain arithmetic reads best in place, and a C compiler finds its repeats by itself.
bool deserves_a_name(const Expr& expr, const Context& context) {
  if (const auto* read = expr.as<Load>()) {
    return context.storage.at(read->access.buffer).variables.empty();
  }
  const auto* apply = expr.as<Apply>();
  return apply && apply->op != Op::Add && apply->op != Op::Sub && apply->op != Op::Mul &&
         apply->op != Op::Neg;
}

/// A value on which all lanes agree is computed once, so only if some lane needs it.
Value if_any_lane(const Expr& expr, const Scope& scope) {
  Frame then_frame = scope.frame->nested();
  Frame else_frame = scope.frame->nested();
  const Value result = value(expr, scope.in(then_frame).unguarded());
  return branch_value(code::any_lane(scope.guard), then_frame, result, else_frame,
                      code::zero(result->type), scope);
}

}  // namespace

Value value(const Expr& expr, const Scope& scope) {
  const bool varies = scope.varies(expr);
  const Frame::Key key{expr, varies ? scope.register_number : kScalar, scope.guard};
  if (Value known = scope.frame->recall(key)) return known;
  if (scope.guard && (!varies || expr.as<Load>())) {
    if (can_speculate(expr, *scope.facts, scope.context().buffers)) {
      return value(expr, scope.unguarded());
    }
    if (!varies) return scope.frame->remember(key, if_any_lane(expr, scope));
  }
  const Value result = computed(expr, varies ? scope.lanes() : 1, scope);
  return deserves_a_name(expr, scope.context()) ? scope.frame->remember(key, result) : result;
}

Value fused_multiply_add(const Expr& term, const Expr& so_far, const Scope& scope) {
  const Context& context = scope.context();
  if (!is_float(term.type()) || context.program.strict || !context.target.has_fma) return nullptr;
  const Apply* product = as_op(term, Op::Mul);
  const Apply* power = as_op(term, Op::Pow);
  const bool is_square = power && is_constant(power->operands[1], 2);
  if ((!product && !is_square) || (scope.group && !scope.varies(term))) return nullptr;
  Value a = spread((product ? product : power)->operands[0], scope);
  if (is_square) a = scope.frame->bind(a);
  const Value b = product ? spread(product->operands[1], scope) : a;
  const Value c = spread(so_far, scope);
  return code::call(code::Primitive::Fma, {term.type(), scope.lanes()}, {a, b, c});
}

Value recall_scalar(const Expr& expr, const Scope& scope) {
  return scope.frame->recall({expr, kScalar, nullptr});
}

void remember_scalar(const Expr& expr, const Value& known, const Scope& scope) {
  scope.frame->remember({expr, kScalar, nullptr}, known);
}

Value spread(const Expr& expr, const Scope& scope) {
  if (!scope.group || scope.varies(expr)) return value(expr, scope);
  const Frame::Key key{expr, kBroadcast, scope.guard};
  if (Value known = scope.frame->recall(key)) return known;
  return scope.frame->remember(key, code::splat(value(expr, scope), scope.lanes()));
}

}  // namespace dojo::lowering
