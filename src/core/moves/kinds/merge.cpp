// merge LOOP joins a loop with the one directly inside it. merge STATEMENT INDEX joins an index of
// an array statement, or of its reductions, with the next one. It names the joined index.
//
//     for i in 0..N:           ->      for i.j in 0..N * M:
//         for j in 0..M:                   y[i.j // M, i.j % M] = 0
//             y[i, j] = 0
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

struct Merged {
  Range range;
  Substitution values;
};

Merged join(Turn& turn, const Range& outer, const Range& inner, const Facts& facts) {
  if (depends_on(inner, outer.name)) {
    turn.refuse("the bounds of {} depend on {}", inner.name, outer.name);
  }
  if (!buffers_read(outer).empty() || !buffers_read(inner).empty()) {
    turn.refuse("the bounds are read from data");
  }
  const Index width = facts.simplify(max(inner.extent(), 0));
  const std::string last_part = inner.name.substr(inner.name.find('.') + 1);
  const Range range{turn.fresh(outer.name + "." + last_part), 0, outer.extent() * width};
  return {range,
          {{outer.name, value_at(outer, floor_div(index_of(range), width))},
           {inner.name, value_at(inner, floor_mod(index_of(range), width))}}};
}

Program merge_loops(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& outer = *site.stmt().as<Loop>();
  const Loop* inner = only_loop(outer.body);
  if (!inner) turn.refuse("its body is not a single loop");
  if (outer.marks != Marks{} || inner->marks != Marks{}) turn.refuse("the loops have marks");
  const Merged merged = join(turn, outer.range, inner->range, site.facts(turn.program()));
  return replace(turn.program(), site,
                 {at(site, Loop{merged.range, {}, substitute(inner->body, merged.values)})});
}

/// Merges one pair of indices wherever a statement has it, under one name.
class IndexMerger {
 public:
  IndexMerger(Turn& turn, Facts facts) : turn_(turn), facts_(std::move(facts)) {}

  /// Changes the ranges, and returns the values of the old indices.
  Substitution merge(std::vector<Range>& ranges) {
    auto outer = std::ranges::find(ranges, turn_.word(1), &Range::name);
    if (outer == ranges.end() || outer + 1 == ranges.end()) return {};
    const auto pair = std::pair(*outer, *(outer + 1));
    if (!known_.contains(pair)) known_[pair] = join(turn_, pair.first, pair.second, facts_);
    const Merged& merged = known_.at(pair);
    *outer = merged.range;
    for (auto later = ranges.erase(outer + 1); later != ranges.end(); ++later) {
      *later = substitute(*later, merged.values);
    }
    return merged.values;
  }

  Expr merge_in(const Expr& expr) {
    const auto* reduction = expr.as<Reduce>();
    if (!reduction) return expr;
    std::vector<Range> ranges = reduction->ranges;
    const Substitution values = merge(ranges);
    return reduce(reduction->reduction, ranges, substitute(reduction->body, values));
  }

  bool merged_any() const { return !known_.empty(); }

 private:
  Turn& turn_;
  Facts facts_;
  std::map<std::pair<Range, Range>, Merged> known_;
};

Program merge_indices(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  IndexMerger merger(turn, site.facts(turn.program()));
  const Substitution values = merger.merge(statement.ranges);
  statement.target = substitute(statement.target, values);
  statement.value = rewrite(substitute(statement.value, values),
                            [&](const Expr& expr) { return merger.merge_in(expr); });
  if (!merger.merged_any()) turn.refuse("it has no index {} with another after it", turn.word(1));
  return replace(turn.program(), site, {at(site, statement)});
}

Program merge(Turn& turn) {
  return turn.argument_count() > 1 ? merge_indices(turn) : merge_loops(turn);
}

Offers offers_to_merge(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return offer_loop(site);
  Offers offers;
  const auto offer_pairs = [&](const std::vector<Range>& ranges) {
    for (std::size_t outer = 0; outer + 1 < ranges.size(); ++outer) {
      offers.push_back({statement->name, ranges[outer].name});
    }
  };
  offer_pairs(statement->ranges);
  for_each_expr(statement->value, [&](const Expr& expr) {
    if (const auto* reduction = expr.as<Reduce>()) offer_pairs(reduction->ranges);
  });
  return offers;
}

}  // namespace

const MoveKind kMerge{
    .name = "merge",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"INDEX"}},
               "joins an index with the next",
               "the next one's bounds depend on it; bounds are read from data"},
              {MoveGroup::Loops,
               {{"LOOP"}},
               "joins it with the loop directly inside",
               "the nest is not a rectangle, reads bounds from data or has marks"}},
    .play = merge,
    .offer = offers_to_merge,
};

}  // namespace dojo
