#include "core/grad/discarding.h"

#include <algorithm>
#include <span>

#include "core/moves/careful_terms.h"

namespace dojo::grad {
namespace {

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

/// 0 unless all the ranges are fixed.
double fixed_points(const std::vector<Range>& ranges) {
  double points = 1;
  for (const Range& range : ranges) {
    points *= static_cast<double>(range.extent().as_constant().value_or(0));
  }
  return points;
}

/// Where a large result has small factors, as a layer's gradient has in a small batch: a sum over
/// those that is NaN unless they are all finite. If they are, no term needs care.
std::optional<Expr> screen_of(const Assign& assign) {
  constexpr double kSmallestScreened = 1 << 18;
  constexpr double kLeastSaving = 16;
  const auto* sum = assign.value.as<Reduce>();
  const auto term = sum ? plain_term(sum->body) : std::nullopt;
  const Apply* product = term ? as_op(*term, Op::Mul) : nullptr;
  const double results = fixed_points(assign.ranges);
  if (!product || results < kSmallestScreened) return std::nullopt;
  std::vector<Range> all = assign.ranges;
  all.insert(all.begin(), sum->ranges.begin(), sum->ranges.end());
  if (!is_box(all) || fixed_points(all) <= 0) return std::nullopt;
  std::vector<Expr> searches;
  for (const Expr& factor : product->operands) {
    std::vector<Range> ranges = all;
    std::erase_if(ranges, [&](const Range& range) { return !depends_on(factor, range.name); });
    if (ranges.empty() || fixed_points(ranges) * kLeastSaving > results) return std::nullopt;
    searches.push_back(
        reduce(Reduction::Sum, ranges, operate(Op::Mul, {factor, zero(factor.type())})));
  }
  return operate(Op::Add, searches);
}

Block in_two_attempts(const Stmt& stmt, const Facts& facts, Draft& draft) {
  Assign second = *stmt.as<Assign>();
  const Expr plain = with_plain_products(second);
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
  const auto screen = first == second.target ? screen_of(second) : std::nullopt;
  second.value = repaired(draft.read(first), second.value);
  const Stmt repair = Stmt::make(second, stmt.location());
  if (!screen) {
    block.push_back(repair);
    return block;
  }
  const Buffer found = draft.add(first.buffer + ".screen", plain.type(), {});
  append(block, {declare(found, stmt.location()), statement({}, element(found), *screen),
                 Stmt::make(If{operate(Op::IsNan, {read(found)}), {repair}}, stmt.location())});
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
