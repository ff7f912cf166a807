#include "tune/expert/repairs.h"

#include <algorithm>

namespace dojo::expert {

bool tests_for_nan(const Expr& condition) {
  const Apply* either = as_op(condition, Op::Or);
  return either ? tests_for_nan(either->operands[0]) : as_op(condition, Op::IsNan) != nullptr;
}

bool is_in_repair(const Use& use) {
  return std::ranges::any_of(
      use.guards, [](const Guard& guard) { return guard.truth && tests_for_nan(guard.condition); });
}

bool reduces_only_to_repair(const Assign& statement) {
  const Apply* choice = as_op(statement.value, Op::Select);
  if (!choice || !tests_for_nan(choice->operands[0]) || has_reduction(choice->operands[0]) ||
      has_reduction(choice->operands[2])) {
    return false;
  }
  const auto is_own = [&](const Expr& part) {
    return part.as<Reduce>() &&
           std::ranges::includes(variables_of(part), names_of(statement.ranges));
  };
  return any_expr(choice->operands[1], is_own);
}

}  // namespace dojo::expert
