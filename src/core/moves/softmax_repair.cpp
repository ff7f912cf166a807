#include "core/moves/softmax_repair.h"

#include <limits>

#include "core/moves/build.h"
#include "core/moves/masking.h"
#include "core/moves/nan_search.h"
#include "core/moves/ranges.h"

namespace dojo {
namespace {

/// The parts of the softmax's range that are masked in some row.
std::vector<Range> masked_parts(const Softmax& softmax, const Facts& outside) {
  const Range& along = softmax.along;
  const Facts facts = outside.inside(softmax.rows);
  const auto masking = find_masking(softmax.score, along, facts, true);
  if (!masking) return {along};
  const auto latest_start = facts.upper_bound(masking->range.start, names_of(softmax.rows));
  const auto earliest_stop = facts.lower_bound(masking->range.stop, names_of(softmax.rows));
  if (!latest_start || !earliest_stop) return {along};
  std::vector<Range> parts;
  if (masking->range.start != along.start) {
    parts.push_back({along.name, along.start, facts.simplify(min(*latest_start, along.stop))});
  }
  if (masking->range.stop != along.stop) {
    parts.push_back({along.name, facts.simplify(max(*earliest_stop, along.start)), along.stop});
  }
  return parts;
}

Stmt set_element(Turn& turn, const std::string& name, const Expr& target, const Expr& value,
                 std::optional<Reduction> accumulate = std::nullopt) {
  return assign(turn.fresh(name), target.as<Load>()->access, cast(target.type(), value), {},
                accumulate);
}

/// Sums one row again.
Block plain_sum(Turn& turn, const FinishedTile& tile, const RunningSum& running) {
  const std::string stem = running.sum.statement + ".again";
  const std::vector<Range>& columns = running.sum.columns;
  const Type type = tile.top.type();
  const Facts in_row = tile.facts.inside(tile.rows);
  const Range along = substitute(tile.softmax.along, tile.values);

  const Buffer weight{turn.fresh(stem + ".weight"), type};
  const Expr score = substitute(tile.softmax.score, tile.values);
  Expr value = operate(Op::Exp, {operate(Op::Sub, {score, tile.top})});
  if (running.divisor) value = operate(Op::Div, {value, *running.divisor});
  Block step{declare(weight, {}), assign(weight.name, element(weight), value, {})};
  const Expr term = with_weight(substitute(running.sum.term, tile.values), read(weight));
  const Stmt adding = set_element(turn, stem, running.total, term, Reduction::Sum);
  append(step, opened_nest(turn, stem, columns, {adding}, in_row.inside(along)));

  const Stmt clearing = set_element(turn, stem + ".start", running.total, real_constant(0, type));
  Block block = opened_nest(turn, stem + ".start", columns, {clearing}, in_row);
  append(block, opened_nest(turn, stem, {along}, step, in_row));
  if (running.divisor) {
    block.push_back(set_element(turn, stem + ".divided", *running.divisor, real_constant(1, type)));
  }
  return block;
}

}  // namespace

std::optional<Expr> add_search_of_masked_factors(Turn& turn, const Softmax& softmax,
                                                 const WeightedSum& sum, const Facts& outside,
                                                 Block& block) {
  const Expr masked = with_weight(sum.term, real_constant(0, sum.term.type()));
  std::optional<Expr> found;
  for (const Expr& term : split_zero_product(masked, softmax.along.name).changing) {
    for (const Range& part : masked_parts(softmax, outside)) {
      const std::vector<Range> all = followed_by(followed_by(softmax.rows, {part}), sum.columns);
      const NanSearch search = along_memory(term, ranges_needed(variables_of(term), all), outside);
      if (!can_speculate(term, outside.inside(search.ranges), buffers_of(turn.program()))) {
        turn.refuse("the factors that a mask hides may be out of bounds");
      }
      const Expr total = add_nan_search(turn, sum.statement + ".skipped", search, outside, block);
      found = found ? operate(Op::Add, {*found, total}) : total;
    }
  }
  return found;
}

Block repair_of(Turn& turn, const FinishedTile& tile, const RunningSum& running) {
  const std::string& stem = running.sum.statement;
  const Type type = tile.top.type();
  const Expr probe = operate(Op::Mul, {real_constant(0, type), cast(type, running.total)});
  const NanSearch search{probe, followed_by(running.sum.columns, tile.rows), !tile.rows.empty()};
  Block block;
  Expr wild = add_nan_search(turn, stem + ".wild", search, tile.facts, block);
  if (running.masked_factors) wild = operate(Op::Add, {wild, *running.masked_factors});

  // Under any other maximum the sum is NaN already.
  const Expr infinity = real_constant(std::numeric_limits<double>::infinity(), type);
  const Expr is_finite = operate(Op::Less, {operate(Op::Abs, {tile.top}), infinity});
  const Stmt row = Stmt::make(If{is_finite, plain_sum(turn, tile, running)});
  const Block rows = opened_nest(turn, stem + ".again", tile.rows, {row}, tile.facts);
  block.push_back(Stmt::make(If{operate(Op::IsNan, {wild}), rows}));
  return block;
}

}  // namespace dojo
