#include "tune/cost/chance.h"

#include <algorithm>
#include <cmath>

namespace dojo::cost {
namespace {

constexpr double kEvenChance = 0.5;
/// Not 0, so that a quicker repair is still a little better.
constexpr double kRareChance = 0.001;

/// What a comparison gives for any finite data, if it is always the same.
std::optional<bool> verdict_on_finite(const Apply& comparison) {
  const auto extreme = [](const Expr& operand) {
    const auto* constant = operand.as<Constant>();
    return constant && !std::isfinite(constant->real) ? constant->real : 0.0;
  };
  const double left = extreme(comparison.operands[0]);
  const double right = extreme(comparison.operands[1]);
  const bool is_with_itself = comparison.operands[0] == comparison.operands[1];
  if (left == 0 && right == 0 && !is_with_itself) return std::nullopt;
  switch (comparison.op) {
    case Op::Less: return left < right;
    case Op::LessEqual: return left <= right;
    case Op::Greater: return left > right;
    case Op::GreaterEqual: return left >= right;
    case Op::Equal: return left == right;
    default: return left != right;
  }
}

std::optional<double> chance_of(const Expr& condition, const Sizes& values) {
  if (const auto verdict = holds(condition, values)) return *verdict ? 1 : 0;
  const auto* apply = condition.as<Apply>();
  if (!apply) return std::nullopt;
  if (apply->op == Op::IsNan) return kRareChance;
  if (is_comparison(apply->op)) {
    const auto verdict = verdict_on_finite(*apply);
    if (!verdict) return std::nullopt;
    return *verdict ? 1 - kRareChance : kRareChance;
  }
  const auto first = chance_of(apply->operands[0], values);
  if (apply->op == Op::Not) return first ? std::optional(1 - *first) : std::nullopt;
  if (apply->op != Op::And && apply->op != Op::Or) return std::nullopt;
  const auto second = chance_of(apply->operands[1], values);
  const double a = first.value_or(kEvenChance);
  const double b = second.value_or(kEvenChance);
  const double chance = apply->op == Op::And ? a * b : a + b - (a * b);
  const bool is_settled = (first && second) || std::min(chance, 1 - chance) <= kRareChance;
  return is_settled ? std::optional(chance) : std::nullopt;
}

bool looks_like_repair(const If& branch, const Outline& outline) {
  const auto is_loop = [](const Stmt& stmt) { return stmt.as<Loop>() != nullptr; };
  const auto is_temporary = [&](const std::string& name) { return outline.homes.contains(name); };
  return branch.else_block.empty() && any_stmt(branch.then_block, is_loop) &&
         std::ranges::all_of(buffers_read(branch.condition), is_temporary);
}

}  // namespace

double share_of_steps(const Region& side, const Sizes& values, const Outline& outline) {
  std::optional<double> chance = chance_of(side.branch->condition, values);
  if (!chance && looks_like_repair(*side.branch, outline)) chance = kRareChance;
  if (chance) return side.side ? *chance : 1 - *chance;
  // Lanes that disagree take both sides.
  return side.vector_depth() ? 1 : kEvenChance;
}

}  // namespace dojo::cost
