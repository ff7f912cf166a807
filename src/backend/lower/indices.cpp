// Indices as scalars, ramps and vectors.
#include "backend/lower/values.h"

namespace dojo::lowering {
namespace {

using code::Value;

Value atom_lanes(const Atom& atom, const Scope& scope) {
  if (atom->kind == AtomKind::Data) return code::convert(Type::I64, spread(*atom->data, scope));
  if (as_ramp(Index(atom), scope)) return index_lanes(Index(atom), scope);
  Op op = atom->kind == AtomKind::Min ? Op::Min : Op::Max;
  if (atom->kind == AtomKind::Quotient) op = Op::FloorDiv;
  if (atom->kind == AtomKind::Remainder) op = Op::Mod;
  Value result;
  for (const Index& operand : atom->operands) {
    const Value lanes = index_lanes(operand, scope);
    result = result ? code::compute(op, {result, lanes}) : lanes;
  }
  return result;
}

Value uniform_lanes(const Index& index, int lanes) {
  const auto constant = index.as_constant();
  if (constant) return code::make({Type::I64, lanes}, Constant{.integer = *constant});
  return code::splat(code::index(index), lanes);
}

Value ramp_lanes(const Ramp& ramp, int lanes) {
  if (ramp.stride == 0) return uniform_lanes(ramp.first, lanes);
  Value steps = code::call(code::Primitive::Iota, {Type::I64, lanes}, {});
  if (ramp.stride != 1) steps = code::compute(Op::Mul, {steps, uniform_lanes(ramp.stride, lanes)});
  return code::compute(Op::Add, {uniform_lanes(ramp.first, lanes), steps});
}

}  // namespace

Index resolve(const Index& index, const Scope& scope) {
  if (!reads_data(index)) return index;
  // Each atom gets a variable, or canonical forms would move arithmetic inside a clamp on data.
  return map_atoms(index, [&](const Atom& atom) {
    if (!reads_data(Index(atom))) return Index(atom);
    const auto resolved = [&](const Index& operand) { return resolve(operand, scope); };
    const Value number = atom->kind == AtomKind::Data
                             ? code::convert(Type::I64, value(*atom->data, scope))
                             : code::index(map_operands(atom, resolved));
    return Index::variable(scope.frame->let("at", number));
  });
}

std::optional<Ramp> as_ramp(const Index& index, const Scope& scope) {
  if (!scope.varies(index)) return Ramp{resolve(index, scope), 0};
  const std::string& variable = scope.group->index;
  if (scope.reads_lanes(buffers_read(index)) || !stride_of(index, variable)) return std::nullopt;
  const Index resolved = resolve(index, scope);
  const Index stride = stride_of(resolved, variable).value_or(0);
  return Ramp{resolved + (stride * (std::int64_t{scope.register_number} * scope.lanes())), stride};
}

Value index_lanes(const Index& index, const Scope& scope) {
  if (const auto ramp = as_ramp(index, scope)) return ramp_lanes(*ramp, scope.lanes());
  Value sum = uniform_lanes(index.constant_term(), scope.lanes());
  for (const Term& term : index.terms()) {
    Value product =
        term.coefficient == 1 ? nullptr : uniform_lanes(term.coefficient, scope.lanes());
    for (const Atom& atom : term.factors) {
      const Value factor = atom_lanes(atom, scope);
      product = product ? code::compute(Op::Mul, {product, factor}) : factor;
    }
    sum = code::compute(Op::Add, {sum, product});
  }
  return sum;
}

Value size_value(const Expr& expr) {
  if (const auto* constant = expr.as<Constant>()) return code::make({expr.type()}, *constant);
  if (const auto* size = expr.as<IndexValue>()) return code::index(size->index);
  if (const auto* conversion = expr.as<Cast>()) {
    return code::convert(conversion->to, size_value(conversion->operand));
  }
  const auto* apply = expr.as<Apply>();
  if (!apply) internal_error("a requirement reads data");
  std::vector<Value> operands;
  operands.reserve(apply->operands.size());
  for (const Expr& operand : apply->operands) {
    operands.push_back(size_value(operand));
  }
  return code::compute(apply->op, operands);
}

}  // namespace dojo::lowering
