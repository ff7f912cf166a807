#include "core/grad/norms.h"

#include <algorithm>
#include <cmath>

#include "core/grad/activity.h"
#include "core/grad/draft.h"

namespace dojo::grad {
namespace {

void collect_factors(const Expr& value, std::vector<Expr>& factors) {
  const Apply* product = as_op(value, Op::Mul);
  if (!product) return factors.push_back(value);
  collect_factors(product->operands[0], factors);
  collect_factors(product->operands[1], factors);
}

bool adds_a_positive_constant(const Expr& value) {
  const Apply* sum = as_op(value, Op::Add);
  return sum && std::ranges::any_of(sum->operands, [](const Expr& term) {
           return term.as<Constant>() && term.as<Constant>()->real > 0;
         });
}

}  // namespace

Norms::Norms(const Block& body, Names active)
    : active_(std::move(active)), nonnegative_(buffers_declared(body)) {
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (const auto* assign = stmt.as<Assign>())
      values_.emplace(assign->target.buffer, assign->value);
  });
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      const auto* assign = stmt.as<Assign>();
      if (!assign || !nonnegative_.contains(assign->target.buffer) ||
          is_nonnegative(assign->value, assign->accumulate == Reduction::Sum)) {
        return;
      }
      nonnegative_.erase(assign->target.buffer);
      has_changed = true;
    });
  }
}

std::optional<Guard> Norms::guard_of_root(const Expr& value) const {
  const auto& [op, operands] = *value.as<Apply>();
  const auto* exponent = operands.back().as<Constant>();
  const bool may_be_root =
      op == Op::Pow && (!exponent || (exponent->real > 0 && exponent->real < 1));
  const Expr& radicand = operands.front();
  if ((op != Op::Sqrt && !may_be_root) || adds_a_positive_constant(radicand) ||
      !is_nonnegative(radicand)) {
    return std::nullopt;
  }
  const Expr nothing = zero(value.type());
  const Expr is_away = operate(Op::NotEqual, {radicand, nothing});
  if (op == Op::Sqrt || exponent) return Guard{is_away};
  return Guard{operate(Op::Or, {is_away, operate(Op::Less, {operands.back(), nothing})})};
}

bool Norms::is_nonnegative(const Expr& value, bool is_summed) const {
  if (!is_float(value.type())) return value.type() == Type::Bool;
  if (const auto* constant = value.as<Constant>()) return constant->real >= 0;
  if (const auto* use = value.as<Load>()) return nonnegative_.contains(use->access.buffer);
  if (const auto* conversion = value.as<Cast>()) return is_nonnegative(conversion->operand);
  if (const auto* reduction = value.as<Reduce>()) {
    return is_nonnegative(reduction->body, reduction->reduction == Reduction::Sum);
  }
  const auto& [op, operands] = *value.as<Apply>();
  const auto holds = [&](const Expr& operand) { return is_nonnegative(operand, is_summed); };
  const auto* last = operands.back().as<Constant>();
  switch (op) {
    case Op::Abs:
    case Op::Exp: return true;
    case Op::Add:
    case Op::Min:
    case Op::Select: return std::ranges::all_of(operands, holds);
    case Op::Max: return std::ranges::any_of(operands, holds);
    case Op::Div:
    case Op::Sqrt: return holds(operands.front());
    case Op::Pow: return (last && std::fmod(last->real, 2) == 0) || holds(operands.front());
    case Op::Mul: return is_quadratic(value, is_summed);
    default: return false;
  }
}

/// Under a root, the weights of squares and the matrix of a quadratic form are taken on trust.
bool Norms::is_quadratic(const Expr& product, bool is_summed) const {
  std::vector<Expr> factors;
  collect_factors(product, factors);
  bool are_all_nonnegative = true;
  Names sources;
  for (const Expr& factor : factors) {
    const bool is_square = std::ranges::count(factors, factor) % 2 == 0 || is_nonnegative(factor);
    are_all_nonnegative = are_all_nonnegative && is_square;
    if (!intersects(sloping_reads(factor), active_)) continue;
    if (is_square) return true;
    if (!is_summed) continue;
    Names own = sources_of(factor);
    if (intersects(own, sources)) return true;
    sources.merge(own);
  }
  return are_all_nonnegative;
}

Names Norms::sources_of(const Expr& value) const {
  Names found;
  std::vector<Expr> pending{value};
  while (!pending.empty()) {
    const Names reads = sloping_reads(pending.back());
    pending.pop_back();
    for (const std::string& name : reads) {
      if (!active_.contains(name) || !found.insert(name).second) continue;
      for (auto [entry, end] = values_.equal_range(name); entry != end; ++entry) {
        pending.push_back(entry->second);
      }
    }
  }
  return found;
}

}  // namespace dojo::grad
