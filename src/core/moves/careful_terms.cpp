#include "core/moves/careful_terms.h"

#include <algorithm>
#include <span>

namespace dojo {
namespace {

/// Whether a register tile would use the elements of the term's operands more than once.
bool reuses_operands(const Expr& term, const Names& summed, const Names& outer) {
  std::vector<Names> used;
  for_each_expr(term, [&](const Expr& part) {
    Names indices = part.as<Load>() ? variables_of(part) : Names{};
    if (!intersects(indices, summed)) return;
    std::erase_if(indices, [&](const std::string& index) { return !outer.contains(index); });
    used.push_back(indices);
  });
  const auto is_load = [](const Expr& factor) { return factor.as<Load>() != nullptr; };
  const Apply* product = as_op(term, Op::Mul);
  const bool is_bare = product && std::ranges::all_of(product->operands, is_load);
  return std::ranges::any_of(used, [&](const Names& one) {
    return std::ranges::any_of(used, [&](const Names& other) {
      return !std::ranges::includes(one, other) && (is_bare || !std::ranges::includes(other, one));
    });
  });
}

Expr with_plain_terms(const Expr& value, Names summed, const Names& outer) {
  if (const auto term = plain_term(value)) {
    return reuses_operands(*term, summed, outer) ? *term : value;
  }
  if (const auto* sum = value.as<Reduce>(); sum && sum->reduction == Reduction::Sum) {
    summed.merge(names_of(sum->ranges));
    return reduce(Reduction::Sum, sum->ranges, with_plain_terms(sum->body, summed, outer));
  }
  const auto* apply = value.as<Apply>();
  if (!apply || (apply->op != Op::Add && apply->op != Op::Select)) return value;
  std::vector<Expr> operands = apply->operands;
  for (Expr& operand : std::span(operands).last(2)) {
    operand = with_plain_terms(operand, summed, outer);
  }
  return operate(apply->op, operands);
}

}  // namespace

std::optional<Expr> plain_term(const Expr& value) {
  const Apply* choice = as_op(value, Op::Select);
  const Apply* both = choice ? as_op(choice->operands[0], Op::And) : nullptr;
  const Apply* test = both ? as_op(both->operands[0], Op::IsNan) : nullptr;
  if (!test || test->operands[0] != choice->operands[2]) return std::nullopt;
  return choice->operands[2];
}

Expr with_plain_products(const Assign& statement) {
  return with_plain_terms(statement.value, {}, names_of(statement.ranges));
}

Expr repaired(const Expr& attempt, const Expr& careful) {
  return operate(Op::Select, {operate(Op::IsNan, {attempt}), careful, attempt});
}

}  // namespace dojo
