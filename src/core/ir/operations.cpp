// Names and properties of operations and reductions.
#include <array>
#include <limits>

#include "core/ir/expr.h"

namespace dojo {
namespace {

struct OpTraits {
  std::string_view name;
  int arity;
};

// In the order of Op.
constexpr auto kOps = std::to_array<OpTraits>({
    // clang-format off
    {"add", 2}, {"sub", 2}, {"mul", 2}, {"floordiv", 2}, {"mod", 2}, {"pow", 2}, {"min", 2},
    {"max", 2}, {"neg", 1}, {"abs", 1}, {"div", 2},
    {"bitand", 2}, {"bitor", 2}, {"bitxor", 2}, {"bitnot", 1}, {"shl", 2}, {"shr", 2},
    {"dot_halves", 2},
    {"lt", 2}, {"le", 2}, {"gt", 2}, {"ge", 2}, {"eq", 2}, {"ne", 2},
    {"and", 2}, {"or", 2}, {"not", 1}, {"select", 3},
    {"exp", 1}, {"expm1", 1}, {"log", 1}, {"log1p", 1}, {"sqrt", 1}, {"tanh", 1}, {"erf", 1},
    {"sin", 1}, {"cos", 1}, {"atan2", 2}, {"floor", 1}, {"ceil", 1}, {"round", 1}, {"isnan", 1},
    // clang-format on
});
static_assert(kOps.size() == static_cast<std::size_t>(Op::IsNan) + 1);

constexpr auto kReductionNames =
    std::to_array<std::string_view>({"sum", "prod", "max", "min", "argmax", "argmin"});

}  // namespace

int arity(Op op) { return kOps[static_cast<std::size_t>(op)].arity; }
std::string_view op_name(Op op) { return kOps[static_cast<std::size_t>(op)].name; }
bool is_comparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

bool is_arg_reduction(Reduction reduction) {
  return reduction == Reduction::ArgMax || reduction == Reduction::ArgMin;
}

std::optional<bool> guard_of_operand(Op op, std::size_t position) {
  if (position == 0) return std::nullopt;
  if (op == Op::Select) return position == 1;
  if (op == Op::And || op == Op::Or) return op == Op::And;
  return std::nullopt;
}

std::string_view reduction_name(Reduction reduction) {
  return kReductionNames[static_cast<std::size_t>(reduction)];
}

Op combiner(Reduction reduction) {
  switch (reduction) {
    case Reduction::Sum: return Op::Add;
    case Reduction::Product: return Op::Mul;
    case Reduction::Max: return Op::Max;
    case Reduction::Min: return Op::Min;
    default: internal_error("argmax and argmin have no combiner");
  }
}

Expr identity(Reduction reduction, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (combiner(reduction)) {
    case Op::Add: return integer_constant(0, type);
    case Op::Mul: return integer_constant(1, type);
    case Op::Max:
      return is_float(type) ? real_constant(-kInfinity, type)
                            : integer_constant(lowest_integer(type), type);
    default:
      return is_float(type) ? real_constant(kInfinity, type)
                            : integer_constant(highest_integer(type), type);
  }
}

}  // namespace dojo
