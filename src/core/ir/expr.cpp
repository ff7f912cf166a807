// The builders of expressions, and the canonical form that they keep.
#include "core/ir/expr.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dojo {
namespace {

template <class T>
Expr make(Type type, T value) {
  return Expr(std::make_shared<const ExprNode>(ExprNode{type, std::move(value)}));
}

/// A rough bound on the index's size when its variables are about a million.
double magnitude(const Index& index) {
  constexpr double kVariable = 0x1p20;
  constexpr double kWidestCoefficient = 0x1p32;
  double sum = std::abs(static_cast<double>(index.constant_term()));
  for (const Term& term : index.terms()) {
    double product = std::abs(static_cast<double>(term.coefficient));
    if (product > kWidestCoefficient) return std::numeric_limits<double>::infinity();
    for (const Atom& atom : term.factors) {
      double factor = kVariable;
      for (const Index& operand : atom->operands) {
        factor = std::max(factor, magnitude(operand));
      }
      product *= factor;
    }
    sum += product;
  }
  return sum;
}

/// Index arithmetic does not wrap as values must, so only tame values may be indices.
bool is_tame(const Index& index) { return magnitude(index) < 0x1p62 && !reads_data(index); }

bool is_index_arithmetic(Op op) {
  return op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::FloorDiv || op == Op::Mod ||
         op == Op::Min || op == Op::Max || op == Op::Neg;
}

Index apply_to_indices(Op op, const Index& a, const Index& b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::FloorDiv: return floor_div(a, b);
    case Op::Mod: return floor_mod(a, b);
    case Op::Min: return min(a, b);
    case Op::Max: return max(a, b);
    default: return -a;
  }
}

std::optional<Expr> fold_indices(Op op, const std::vector<Expr>& operands) {
  if (!is_index_arithmetic(op)) return std::nullopt;
  const auto a = as_index(operands.front());
  const auto b = as_index(operands.back());
  if (!a || !b) return std::nullopt;
  try {
    const Index result = apply_to_indices(op, *a, *b);
    if (result.as_constant() || is_tame(result)) return index_value(result);
  } catch (const Error&) {
    return std::nullopt;  // It overflows, so it stays an operation, which wraps.
  }
  return std::nullopt;
}

Expr negate(const Constant& constant, Type type) {
  if (is_float(type)) return real_constant(-constant.real, type);
  return integer_constant(floor_div(constant.integer, std::int64_t{-1}), type);
}

Expr atom_value(const Atom& atom) {
  Op op = Op::Max;
  switch (atom->kind) {
    case AtomKind::Variable: return index_value(Index(atom));
    case AtomKind::Data: return cast(Type::I64, *atom->data);
    case AtomKind::Quotient: op = Op::FloorDiv; break;
    case AtomKind::Remainder: op = Op::Mod; break;
    case AtomKind::Min: op = Op::Min; break;
    case AtomKind::Max: break;
  }
  Expr value = index_value(atom->operands.front());
  for (std::size_t next = 1; next < atom->operands.size(); ++next) {
    value = operate(op, {value, index_value(atom->operands[next])});
  }
  return value;
}

Expr term_value(const Term& term) {
  Expr product = atom_value(term.factors.front());
  for (std::size_t next = 1; next < term.factors.size(); ++next) {
    product = operate(Op::Mul, {product, atom_value(term.factors[next])});
  }
  if (term.coefficient == 1) return product;
  return operate(Op::Mul, {index_value(term.coefficient), product});
}

std::int64_t saturate(double value, Type type) {
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(lowest_integer(type))) return lowest_integer(type);
  if (value >= static_cast<double>(highest_integer(type))) return highest_integer(type);
  return static_cast<std::int64_t>(value);
}

Expr cast_constant(Type to, const Constant& constant, Type from) {
  if (!is_float(from)) return integer_constant(constant.integer, to);
  if (is_float(to)) return real_constant(constant.real, to);
  if (to == Type::Bool) return integer_constant(constant.real != 0 ? 1 : 0, to);
  return integer_constant(saturate(constant.real, to), to);
}

bool accepts(Op op, Type type) {
  if (op == Op::Select) return true;
  if (op == Op::And || op == Op::Or || op == Op::Not) return type == Type::Bool;
  if (op == Op::Div || op >= Op::Exp) return is_float(type);
  if (op == Op::DotHalves) return type == Type::I32;
  if (op >= Op::BitAnd && op <= Op::ShiftRight) return is_integer(type);
  return type != Type::Bool;
}

}  // namespace

bool is_well_typed(Op op, const std::vector<Expr>& operands) {
  if (std::ssize(operands) != arity(op)) return false;
  const Type type = operands.back().type();
  if (op == Op::Select) return operands[0].type() == Type::Bool && operands[1].type() == type;
  return operands.front().type() == type && accepts(op, type);
}

Index Range::extent() const {
  return step > 0 ? ceil_div(stop - start, step) : ceil_div(start - stop, -step);
}

Expr real_constant(double value, Type type) {
  if (!is_float(type)) internal_error("a real constant needs a float type");
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  if (type != Type::F64) value = static_cast<float>(value);
  return make(compute_type(type), Constant{.real = value});
}

Expr integer_constant(std::int64_t value, Type type) {
  if (type == Type::F64) return real_constant(static_cast<double>(value), type);
  if (is_float(type)) return real_constant(static_cast<float>(value), type);
  if (type == Type::Bool) return make(type, Constant{.integer = value != 0 ? 1 : 0});
  return make(compute_type(type), Constant{.integer = wrap_integer(value, type)});
}

Expr index_value(const Index& index) {
  if (const auto constant = index.as_constant()) return integer_constant(*constant, Type::I64);
  if (is_tame(index)) return make(Type::I64, IndexValue{index});
  Expr sum = term_value(index.terms().front());
  for (std::size_t next = 1; next < index.terms().size(); ++next) {
    sum = operate(Op::Add, {sum, term_value(index.terms()[next])});
  }
  if (index.constant_term() == 0) return sum;
  return operate(Op::Add, {sum, index_value(index.constant_term())});
}

Expr load(Access access, Type stored) {
  return make(compute_type(stored), Load{std::move(access), stored});
}

Expr cast(Type to, const Expr& operand) {
  if (to == operand.type()) return operand;
  const auto* constant = operand.as<Constant>();
  if (constant && to != Type::F16 && to != Type::BF16) {
    return cast_constant(to, *constant, operand.type());
  }
  return make(compute_type(to), Cast{to, operand});
}

Expr operate(Op op, std::vector<Expr> operands) {
  if (!is_well_typed(op, operands)) {
    internal_error(fmt::format("the operands of {} do not suit it", op_name(op)));
  }
  const Type type = operands.back().type();
  if (const auto* constant = operands.front().as<Constant>(); constant && op == Op::Neg) {
    return negate(*constant, type);
  }
  if (auto folded = fold_indices(op, operands)) return *folded;
  const bool is_test = is_comparison(op) || op == Op::IsNan;
  return make(is_test ? Type::Bool : type, Apply{op, std::move(operands)});
}

Expr reduce(Reduction reduction, std::vector<Range> ranges, Expr body) {
  const Type type = is_arg_reduction(reduction) ? Type::I64 : body.type();
  return make(type, Reduce{reduction, std::move(ranges), std::move(body)});
}

Index to_index(const Expr& value) {
  if (auto index = as_index(value)) return *index;
  if (const auto* constant = value.as<Constant>()) return constant->integer;
  if (const auto* widened = value.as<Cast>()) {
    if (widened->to == Type::I64 && is_integer(widened->operand.type())) {
      return to_index(widened->operand);
    }
  }
  const auto* apply = value.as<Apply>();
  if (apply && value.type() == Type::I64 && is_index_arithmetic(apply->op)) {
    return apply_to_indices(apply->op, to_index(apply->operands.front()),
                            apply->op == Op::Neg ? Index() : to_index(apply->operands.back()));
  }
  const AtomNode data{.kind = AtomKind::Data, .data = std::make_shared<const Expr>(value)};
  return Index(Atom(std::make_shared<const AtomNode>(data)));
}

std::optional<Index> as_index(const Expr& value) {
  if (const auto* index = value.as<IndexValue>()) return index->index;
  const auto* constant = value.as<Constant>();
  if (constant && value.type() == Type::I64) return Index(constant->integer);
  return std::nullopt;
}

const Apply* as_op(const Expr& value, Op op) {
  const auto* apply = value.as<Apply>();
  return apply && apply->op == op ? apply : nullptr;
}

bool is_constant(const Expr& value, double number) {
  const auto* constant = value.as<Constant>();
  if (!constant) return false;
  return number ==
         (is_float(value.type()) ? constant->real : static_cast<double>(constant->integer));
}

}  // namespace dojo
