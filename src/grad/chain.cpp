#include "grad/chain.h"

#include <ranges>

#include "grad/activity.h"
#include "grad/rules.h"

namespace dojo::grad {
namespace {

class Chain {
 public:
  Chain(const Assign& statement, const Names& active, const Facts& facts, Draft& draft)
      : stem_(statement.target.buffer),
        rank_(statement.ranges.size()),
        active_(active),
        facts_(facts),
        draft_(draft) {}

  void pass(const Expr& seed, const Expr& value, Enclosures around) {
    if (is_constant(seed, 0) || !is_active(value)) return;
    if (const auto* read = value.as<Load>()) {
      contribute({read->access, std::move(around), seed});
    } else if (const auto* conversion = value.as<Cast>()) {
      pass(cast(conversion->operand.type(), seed), conversion->operand, around);
    } else if (const auto* reduction = value.as<Reduce>()) {
      pass_to_terms(seed, *reduction, around);
    } else {
      pass_to_operands(seed, value, around);
    }
  }

  Slopes take() { return std::move(slopes_); }

 private:
  /// Each element that is read would compute the seed anew.
  bool is_worth_storing(const Expr& seed, const Expr& value, const Enclosures& around) const {
    if (ranges_in(around).size() > rank_ || !is_costly(seed)) return false;
    const std::vector<Expr>& operands = value.as<Apply>()->operands;
    return std::ranges::count_if(operands, [&](const Expr& each) { return is_active(each); }) > 1;
  }

  bool is_active(const Expr& value) const { return intersects(sloping_reads(value), active_); }

  void pass_to_operands(Expr seed, const Expr& value, const Enclosures& around) {
    if (is_worth_storing(seed, value, around)) seed = stored("slope", seed, around);
    const std::vector<Expr>& operands = value.as<Apply>()->operands;
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if (!is_active(operands[position])) continue;
      const Share share = share_of_operand(value, position, seed);
      Enclosures inside = around;
      if (share.guard) inside.emplace_back(*share.guard);
      pass(share.seed, operands[position], inside);
    }
  }

  /// But for a sum, one index is taken at a time.
  void pass_to_terms(const Expr& seed, const Reduce& reduction, Enclosures around) {
    if (reduction.reduction == Reduction::Sum) {
      around.insert(around.end(), reduction.ranges.begin(), reduction.ranges.end());
      return pass(seed, reduction.body, around);
    }
    const Range& range = reduction.ranges.front();
    const std::vector<Range> rest(reduction.ranges.begin() + 1, reduction.ranges.end());
    const Expr term =
        rest.empty() ? reduction.body : reduce(reduction.reduction, rest, reduction.body);
    if (reduction.reduction == Reduction::Product) {
      const Expr others = product_of_others(range, term, around);
      around.emplace_back(range);
      return pass(operate(Op::Mul, {seed, others}), term, around);
    }
    const Reduction search =
        reduction.reduction == Reduction::Max ? Reduction::ArgMax : Reduction::ArgMin;
    const Expr winner = stored("first", reduce(search, {range}, term), around);
    around.emplace_back(range);
    around.emplace_back(Guard{operate(Op::Equal, {index_value(index_of(range)), winner})});
    pass(seed, term, around);
  }

  /// Division will not do where some term is 0.
  Expr product_of_others(const Range& range, const Expr& term, const Enclosures& around) {
    const Expr all = stored("product", reduce(Reduction::Product, {range}, term), around);
    const Range other{draft_.fresh(range.name), range.start, range.stop};
    const Expr is_own =
        operate(Op::Equal, {index_value(index_of(other)), index_value(index_of(range))});
    const Expr factor = operate(Op::Select, {is_own, integer_constant(1, term.type()),
                                             substitute(term, {{range.name, index_of(other)}})});
    return operate(Op::Select,
                   {operate(Op::NotEqual, {all, zero(all.type())}), operate(Op::Div, {all, term}),
                    reduce(Reduction::Product, {other}, factor)});
  }

  /// The value itself, if no table can hold it.
  Expr stored(const char* suffix, const Expr& value, const Enclosures& around) {
    const std::vector<Range> ranges = ranges_in(around);
    const auto table =
        draft_.table(fmt::format("{}.{}", stem_, suffix), value.type(), ranges, facts_);
    if (!table) return value;
    slopes_.preparation.push_back(declare(table->buffer, {}));
    slopes_.preparation.push_back(
        statement(ranges, table->element, with_own_indices(under_guards(around, value), ranges)));
    return draft_.read(table->element);
  }

  void contribute(Contribution contribution) {
    const std::vector<Range> ranges = ranges_in(contribution.around);
    contribution.value = with_own_indices(contribution.value, ranges);
    for (auto& enclosure : contribution.around) {
      if (auto* guard = std::get_if<Guard>(&enclosure))
        guard->condition = with_own_indices(guard->condition, ranges);
    }
    slopes_.contributions.push_back(std::move(contribution));
  }

  /// A reduction may have been copied into the scope of an index that has its own index's name.
  Expr with_own_indices(const Expr& value, const std::vector<Range>& outside) {
    return rewrite(value, [&](const Expr& part) {
      const auto* reduction = part.as<Reduce>();
      if (!reduction || !intersects(names_of(reduction->ranges), names_of(outside))) return part;
      Substitution renaming;
      std::vector<Range> ranges;
      for (const Range& range : reduction->ranges) {
        ranges.push_back(substitute(range, renaming));
        ranges.back().name = draft_.fresh(range.name);
        renaming[range.name] = index_of(ranges.back());
      }
      return reduce(reduction->reduction, ranges, substitute(reduction->body, renaming));
    });
  }

  std::string stem_;
  std::size_t rank_;
  const Names& active_;
  const Facts& facts_;
  Draft& draft_;
  Slopes slopes_;
};

}  // namespace

std::vector<Range> ranges_in(const Enclosures& around) {
  std::vector<Range> ranges;
  for (const auto& enclosure : around) {
    if (const auto* range = std::get_if<Range>(&enclosure)) ranges.push_back(*range);
  }
  return ranges;
}

Expr under_guards(const Enclosures& around, Expr value) {
  for (const auto& enclosure : around | std::views::reverse) {
    if (const auto* guard = std::get_if<Guard>(&enclosure)) value = guarded(*guard, value);
  }
  return value;
}

Slopes slopes_of(const Assign& statement, const Expr& seed, const Names& active, const Facts& facts,
                 Draft& draft) {
  Chain chain(statement, active, facts, draft);
  chain.pass(seed, statement.value, {statement.ranges.begin(), statement.ranges.end()});
  return chain.take();
}

}  // namespace dojo::grad
