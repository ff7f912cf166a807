#include "core/grad/discarding.h"

#include <algorithm>
#include <span>

namespace dojo::grad {
namespace {

/// The `v` of `0 if isnan(v) and ... else v`.
std::optional<Expr> plain_term(const Expr& value) {
  const Apply* choice = as_op(value, Op::Select);
  const Apply* both = choice ? as_op(choice->operands[0], Op::And) : nullptr;
  const Apply* test = both ? as_op(both->operands[0], Op::IsNan) : nullptr;
  if (!test || test->operands[0] != choice->operands[2]) return std::nullopt;
  return choice->operands[2];
}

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

/// Only terms whose NaN reaches the whole value are made plain, so that it can be noticed.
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

/// Whether the statement's target can hold its first attempt.
bool can_be_repeated(const Assign& assign, const Draft& draft) {
  const auto picks_element = [&](const Range& range) {
    return std::ranges::count(assign.target.subscripts, index_of(range)) > 0;
  };
  const Block alone{Stmt::make(assign)};
  return !buffers_read(alone).contains(assign.target.buffer) &&
         draft.buffer(assign.target.buffer).type == assign.value.type() &&
         std::ranges::all_of(assign.ranges, picks_element);
}

Block in_two_attempts(const Stmt& stmt, const Facts& facts, Draft& draft) {
  Assign second = *stmt.as<Assign>();
  const Expr plain = with_plain_terms(second.value, {}, names_of(second.ranges));
  if (plain == second.value) return {stmt};
  Block block;
  Access first = second.target;
  if (!can_be_repeated(second, draft)) {
    // A table would keep the loops around it from being closed into one product.
    if (!facts.ranges().empty()) return {stmt};
    const auto table = draft.table(first.buffer + ".plain", plain.type(), second.ranges, facts);
    if (!table) return {stmt};
    block.push_back(declare(table->buffer, stmt.location()));
    first = table->element;
  }
  block.push_back(statement(second.ranges, first, plain));
  const Expr attempt = draft.read(first);
  second.value = operate(Op::Select, {operate(Op::IsNan, {attempt}), second.value, attempt});
  block.push_back(Stmt::make(second, stmt.location()));
  return block;
}

}  // namespace

Expr Seed::careful() const {
  const Expr nothing = zero(value_.type());
  std::optional<Expr> is_discarded;
  for (const Expr& factor : std::span(factors_).first(exposed_)) {
    const Expr is_zero = operate(Op::Equal, {factor, zero(factor.type())});
    is_discarded = is_discarded ? operate(Op::Or, {*is_discarded, is_zero}) : is_zero;
  }
  if (!is_discarded) return value_;
  const Expr is_spoilt = operate(Op::And, {operate(Op::IsNan, {value_}), *is_discarded});
  return operate(Op::Select, {is_spoilt, nothing, value_});
}

Seed Seed::after(const Share& share) const {
  Seed next = *this;
  next.value_ = share.seed;
  if (share.may_be_nan) next.exposed_ = factors_.size();
  if (share.factor && std::ranges::count(factors_, *share.factor) == 0) {
    next.factors_.push_back(*share.factor);
  }
  return next;
}

Block with_plain_contractions(const Block& block, const Facts& facts, Draft& draft) {
  Block result;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<Loop>()) {
      const Block body = with_plain_contractions(loop->body, facts.inside(loop->range), draft);
      result.push_back(Stmt::make(Loop{loop->range, loop->marks, body}, stmt.location()));
    } else if (stmt.as<Assign>()) {
      append(result, in_two_attempts(stmt, facts, draft));
    } else {
      result.push_back(map_blocks(
          stmt, [&](const Block& side) { return with_plain_contractions(side, facts, draft); }));
    }
  }
  return result;
}

Block without_guards(const Block& block) {
  return rewrite(block, [](const Expr& part) { return plain_term(part).value_or(part); });
}

}  // namespace dojo::grad
