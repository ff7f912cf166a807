#include "frontend/notation/typing.h"

#include <algorithm>
#include <optional>
#include <span>

#include "core/ir/spelling.h"
#include "frontend/notation/fold.h"

namespace dojo::notation {
namespace {

std::string_view spelling_of(Op op) {
  if (op == Op::Select) return "if";
  const Operator* found = operator_for(op);
  return found != nullptr ? found->symbol : op_name(op);
}

/// A weak conditional converts side by side, so `1 if c else 0` never computes in 64 bits.
Expr convert(const Value& value, Type type) {
  const Apply* select = as_op(value.expr, Op::Select);
  if (!value.weak || select == nullptr || value.expr.type() == type) return cast(type, value.expr);
  return operate(Op::Select, {select->operands[0], convert({select->operands[1], true}, type),
                              convert({select->operands[2], true}, type)});
}

Type as_number(const Value& value) {
  if (value.expr.type() != Type::Bool) return value.expr.type();
  return value.weak ? Type::I64 : Type::I32;
}

Type promote(Type a, Type b) {
  if (a == b) return a;
  return is_float(a) || is_float(b) ? Type::F64 : Type::I64;
}

Type common_number_type(const Value& a, const Value& b) {
  if (a.weak == b.weak) return promote(as_number(a), as_number(b));
  const Type strong = as_number(a.weak ? b : a);
  const Type weak = as_number(a.weak ? a : b);
  return is_float(weak) && !is_float(strong) ? Type::F64 : strong;
}

/// A weak integer constant among the operands that `type` cannot hold.
std::optional<std::int64_t> misfit(std::span<const Value> operands, Type type) {
  if (!is_integer(type)) return std::nullopt;
  for (const Value& operand : operands) {
    const auto* constant = operand.expr.as<Constant>();
    if (!operand.weak || constant == nullptr) continue;
    if (wrap_integer(constant->integer, type) != constant->integer) return constant->integer;
  }
  return std::nullopt;
}

bool is_bitwise(Op op) { return op >= Op::BitAnd && op <= Op::ShiftRight; }

/// Wrapping an operand first gives the same bits as wrapping the exact result.
bool is_modular(Op op) {
  return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::BitAnd || op == Op::BitOr ||
         op == Op::BitXor;
}

/// `10 ** -3` is a float, as in Python.
bool is_weak_reciprocal(Op op, std::span<const Value> operands) {
  if (op != Op::Pow || !operands[0].weak || !operands[1].weak) return false;
  const auto* exponent = operands[1].expr.as<Constant>();
  return exponent != nullptr && exponent->integer < 0;
}

bool all_bool(std::span<const Value> operands) {
  return std::ranges::all_of(operands, [](const Value& v) { return v.expr.type() == Type::Bool; });
}

Type operand_type(Op op, std::span<const Value> operands, Location location) {
  if (op == Op::And || op == Op::Or || op == Op::Not) return Type::Bool;
  if (op == Op::Select && all_bool(operands)) return Type::Bool;
  const Type type = common_number_type(operands.front(), operands.back());
  if (op == Op::DotHalves && type != Type::I32) {
    fail_at(location, "'{}' takes i32, not {}", spelling_of(op), type_name(type));
  }
  if (is_float(type)) {
    if (!is_bitwise(op)) return type;
    fail_at(location, "'{}' takes integers, not {}", spelling_of(op), type_name(type));
  }
  if (makes_integers_real(op) || is_weak_reciprocal(op, operands)) return Type::F64;
  const std::optional<std::int64_t> too_wide = misfit(operands, type);
  if (!too_wide || is_modular(op)) return type;
  if (is_comparison(op)) return Type::I64;
  fail_at(location,
          "{} does not fit {}, the type that it meets in '{}'; cast the other side to i64",
          *too_wide, type_name(type), spelling_of(op));
}

/// On Bool, NumPy's `&`, `|` and `~` are logical.
Op on_bools(Op op) {
  switch (op) {
    case Op::BitAnd: return Op::And;
    case Op::BitOr: return Op::Or;
    case Op::BitXor: return Op::NotEqual;
    case Op::BitNot: return Op::Not;
    default: return op;
  }
}

}  // namespace

Value operate_on(Op op, const std::vector<Value>& operands, Location location) {
  const bool rounds = op == Op::Floor || op == Op::Ceil || op == Op::Round;
  if (rounds && !is_float(operands[0].expr.type())) return operands[0];
  if (all_bool(operands)) op = on_bools(op);

  const bool selects = op == Op::Select;
  const std::span<const Value> alike = std::span(operands).subspan(selects ? 1 : 0);
  const Type type = operand_type(op, alike, location);
  const bool weak = std::ranges::all_of(alike, &Value::weak);

  std::vector<Expr> converted;
  if (selects) converted.push_back(truth_of(operands[0]));
  for (const Value& operand : alike) {
    converted.push_back(convert(operand, type));
  }
  const std::optional<Expr> folded = weak ? fold(op, converted, location) : std::nullopt;
  return {folded ? *folded : operate(op, std::move(converted)), weak};
}

Value reduce_over(Reduction reduction, std::vector<Range> ranges, const Value& body) {
  return {reduce(reduction, std::move(ranges), convert(body, as_number(body))),
          body.weak && !is_arg_reduction(reduction)};
}

Expr assigned(const Value& value, Type stored, const std::string& name, Location location) {
  if (is_float(value.expr.type()) && !is_float(stored)) {
    fail_at(
        location,
        "'{0}' holds {1}, but this value is {2}; convert it with {1}(...), or declare '{0}' as {2}",
        name, type_name(stored), type_name(value.expr.type()));
  }
  return convert(value, compute_type(stored));
}

Expr truth_of(const Value& value) { return convert(value, Type::Bool); }

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (int type = static_cast<int>(Type::F64); type >= 0; --type) {
    names.emplace_back(type_name(static_cast<Type>(type)));
  }
  names.insert(names.end(), {"c128", "c64"});
  return names;
}

}  // namespace dojo::notation
