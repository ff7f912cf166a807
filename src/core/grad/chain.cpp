#include "core/grad/chain.h"

#include <limits>
#include <ranges>
#include <span>

#include "core/grad/activity.h"
#include "core/grad/discarding.h"

namespace dojo::grad {
namespace {

/// The reduction over all its ranges from the one at `level` on.
Expr reduced_from(const Reduce& reduction, std::size_t level) {
  const auto ranges = std::span(reduction.ranges).subspan(level);
  if (ranges.empty()) return reduction.body;
  return reduce(reduction.reduction, {ranges.begin(), ranges.end()}, reduction.body);
}

Expr is_normal(const Expr& value) {
  const Type type = value.type();
  const double least =
      type == Type::F32 ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const Expr size = operate(Op::Abs, {value});
  return operate(Op::And, {operate(Op::GreaterEqual, {size, real_constant(least, type)}),
                           operate(Op::Less, {size, identity(Reduction::Min, type)})});
}

class Chain {
 public:
  Chain(const Assign& statement, const ChainSetting& setting, const Facts& facts, Draft& draft)
      : stem_(statement.target.buffer),
        rank_(statement.ranges.size()),
        setting_(setting),
        facts_(facts),
        draft_(draft) {}

  void pass(const Seed& seed, const Expr& value, Enclosures around) {
    if (is_constant(seed.plain(), 0) || !is_active(value)) return;
    if (const auto* read = value.as<Load>()) {
      contribute({read->access, std::move(around), seed.careful()});
    } else if (const auto* conversion = value.as<Cast>()) {
      const Expr& operand = conversion->operand;
      pass(seed.after({cast(operand.type(), seed.plain())}), operand, around);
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

  bool is_active(const Expr& value) const {
    return intersects(sloping_reads(value), setting_.active);
  }

  void pass_to_operands(Seed seed, const Expr& value, const Enclosures& around) {
    if (is_worth_storing(seed.plain(), value, around)) {
      seed = Seed(stored("slope", seed.careful(), around));
    }
    const std::vector<Expr>& operands = value.as<Apply>()->operands;
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if (!is_active(operands[position])) continue;
      const Share share = share_of_operand(value, position, seed.plain());
      Enclosures inside = around;
      if (share.guard) inside.emplace_back(*share.guard);
      if (const auto guard = setting_.norms.guard_of_root(value)) inside.emplace_back(*guard);
      pass(seed.after(share), operands[position], inside);
    }
  }

  void pass_to_terms(const Seed& seed, const Reduce& reduction, Enclosures around) {
    if (reduction.reduction == Reduction::Sum) {
      around.insert(around.end(), reduction.ranges.begin(), reduction.ranges.end());
      return pass(seed, reduction.body, around);
    }
    if (reduction.reduction != Reduction::Product) return pass_to_extremes(seed, reduction, around);
    const Range& range = reduction.ranges.front();
    const Expr term = reduced_from(reduction, 1);
    const Expr others = product_of_others(range, term, around);
    around.emplace_back(range);
    pass(seed.after({operate(Op::Mul, {seed.plain(), others}), {}, others, true}), term, around);
  }

  /// The first extreme term is known by its place, since a term that is computed twice may round
  /// in two ways. Those that equal the extreme share the seed with it.
  void pass_to_extremes(const Seed& seed, const Reduce& reduction, const Enclosures& around) {
    const Expr is_first = find_first_extreme(reduction, around);
    Enclosures inside = around;
    inside.insert(inside.end(), reduction.ranges.begin(), reduction.ranges.end());
    const Expr extreme = stored("extreme", reduced_from(reduction, 0), around);
    Expr is_tied = operate(Op::Or, {is_first, operate(Op::Equal, {reduction.body, extreme})});
    if (is_costly(reduction.body)) is_tied = stored("tied", is_tied, inside);
    const Expr count = reduce(Reduction::Sum, reduction.ranges, cast(extreme.type(), is_tied));
    const Expr each = operate(Op::Div, {seed.careful(), stored("ties", count, around)});
    inside.emplace_back(Guard{is_tied});
    pass(Seed(stored("share", each, around)), reduction.body, inside);
  }

  /// Takes one index at a time. Returns the condition that all are the first extreme term's.
  Expr find_first_extreme(const Reduce& reduction, Enclosures around) {
    const Reduction search =
        reduction.reduction == Reduction::Max ? Reduction::ArgMax : Reduction::ArgMin;
    std::optional<Expr> all;
    for (std::size_t level = 0; level < reduction.ranges.size(); ++level) {
      const Range& range = reduction.ranges[level];
      const Expr first =
          stored("first", reduce(search, {range}, reduced_from(reduction, level + 1)), around);
      const Expr is_first = operate(Op::Equal, {index_value(index_of(range)), first});
      around.emplace_back(range);
      around.emplace_back(Guard{is_first});
      all = all ? operate(Op::And, {*all, is_first}) : is_first;
    }
    return *all;
  }

  /// Division will not do where some term is 0, or the whole product is out of range.
  Expr product_of_others(const Range& range, const Expr& term, const Enclosures& around) {
    const Expr all = stored("product", reduce(Reduction::Product, {range}, term), around);
    const Range other{draft_.fresh(range.name), range.start, range.stop};
    const Expr is_own =
        operate(Op::Equal, {index_value(index_of(other)), index_value(index_of(range))});
    const Expr factor = operate(Op::Select, {is_own, integer_constant(1, term.type()),
                                             substitute(term, {{range.name, index_of(other)}})});
    return operate(Op::Select, {is_normal(all), operate(Op::Div, {all, term}),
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
  const ChainSetting& setting_;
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

Slopes slopes_of(const Assign& statement, const Expr& seed, const ChainSetting& setting,
                 const Facts& facts, Draft& draft) {
  Chain chain(statement, setting, facts, draft);
  chain.pass(Seed(seed), statement.value, {statement.ranges.begin(), statement.ranges.end()});
  return chain.take();
}

}  // namespace dojo::grad
