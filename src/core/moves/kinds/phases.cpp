// phases STATEMENT gives a transposed convolution a statement for each remainder of its results'
// places, with only the taps that reach those. Where a skipped tap was multiplied by 0, the
// statement runs again as it was unless the filter is all finite.
//
//     y[i] = sum[r in 0..4](x[(i - r) // 2] * w[r] if (i - r) % 2 == 0 and ... else 0)
//
//     y[2 * i] = sum[r in 0..2](x[i - r] * w[2 * r] if ... else 0)
//     y[2 * i + 1] = sum[r in 0..2](x[i - r] * w[2 * r + 1] if ... else 0)
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/nan_search.h"
#include "core/moves/ranges.h"

namespace dojo {
namespace {

constexpr std::int64_t kMostPhases = 16;

/// A test of `(place - tap) % count`, or the like.
struct Period {
  std::string place;
  std::string tap;
  std::int64_t count = 0;
};

std::optional<Period> period_of(const Atom& atom, const Assign& statement, const Reduce& sum) {
  if (atom->kind != AtomKind::Remainder) return std::nullopt;
  Period period{.count = atom->operands[1].as_constant().value_or(0)};
  const Names indices = variables_of(atom->operands[0]);
  for (const std::string& index : indices) {
    if (names_of(statement.ranges).contains(index)) period.place = index;
    if (names_of(sum.ranges).contains(index)) period.tap = index;
  }
  const bool has_both = indices.size() == 2 && !period.place.empty() && !period.tap.empty();
  return has_both && period.count > 1 ? std::optional(period) : std::nullopt;
}

std::optional<Period> first_period(const Assign& statement) {
  const std::vector<Expr> sums = outermost_reductions(statement.value);
  if (sums.empty() || std::ranges::count(sums, sums.front()) != std::ssize(sums))
    return std::nullopt;
  std::optional<Period> found;
  for_each_expr(sums.front(), [&](const Expr& part) {
    if (!part.as<IndexValue>()) return;
    for_each_atom(part.as<IndexValue>()->index, [&](const Atom& atom) {
      if (!found) found = period_of(atom, statement, *sums.front().as<Reduce>());
    });
  });
  return found;
}

/// Keeps the values of one range that have this remainder, and returns what its index stands for.
Substitution thin_out(std::vector<Range>& ranges, const std::string& index, std::int64_t count,
                      std::int64_t remainder) {
  Range& range = *std::ranges::find(ranges, index, &Range::name);
  const Index value = range.start + remainder + (index_of(range) * count);
  range = {index, 0, ceil_div(range.extent() - remainder, count)};
  return {{index, value}};
}

/// Without the parts of a conjunction that always hold. Nothing if none is left.
std::optional<Expr> undecided_part(const Expr& test, const Facts& facts) {
  const Apply* both = as_op(test, Op::And);
  if (!both) return facts.proves(test) ? std::nullopt : std::optional(test);
  const auto first = undecided_part(both->operands[0], facts);
  const auto second = undecided_part(both->operands[1], facts);
  if (first && second) return operate(Op::And, {*first, *second});
  return first ? first : second;
}

bool never_holds(const Expr& test, const Facts& facts) {
  const Apply* both = as_op(test, Op::And);
  if (!both) return facts.proves(test, false);
  return never_holds(both->operands[0], facts) || never_holds(both->operands[1], facts);
}

/// The choice that is the term or one of its two factors, if its other side is 0.
const Apply* guard_of(const Expr& term) {
  const Apply* product = as_op(term, Op::Mul);
  for (const Expr& part : product ? product->operands : std::vector{term}) {
    const Apply* choice = as_op(part, Op::Select);
    if (choice && is_constant(choice->operands[2], 0) && buffers_read(choice->operands[0]).empty())
      return choice;
  }
  return nullptr;
}

class Phaser {
 public:
  Phaser(Turn& turn, const Site& site)
      : turn_(turn), location_(site.stmt().location()), facts_(site.facts(turn.program())) {}

  void add_phases(const Assign& statement) {
    const std::optional<Period> period = first_period(statement);
    if (!period) return add(statement);
    const auto is_place = [&](const Index& subscript) {
      return subscript == Index::variable(period->place);
    };
    if (period->count > kMostPhases || std::ranges::none_of(statement.target.subscripts, is_place))
      turn_.refuse("{} is no subscript of its target, or has too many phases", period->place);
    for (std::int64_t remainder = 0; remainder < period->count; ++remainder) {
      Assign phase = statement;
      const Substitution place = thin_out(phase.ranges, period->place, period->count, remainder);
      phase.target = substitute(phase.target, place);
      phase.value = substitute(phase.value, place);
      const Expr sum = outermost_reductions(phase.value).front();
      phase.value = with_reduction_replaced(phase.value, sum, live_taps(phase, sum, *period));
      add_phases(phase);
    }
  }

  const Block& block() const { return block_; }

 private:
  void add(Assign phase) {
    if (std::ssize(block_) == kMostPhases) turn_.refuse("it has over {} phases", kMostPhases);
    if (!block_.empty()) phase.name = turn_.fresh(phase.name + ".phase");
    block_.push_back(Stmt::make(phase, location_));
  }

  Expr live_taps(const Assign& phase, const Expr& sum, const Period& period) const {
    std::optional<Expr> live;
    for (std::int64_t remainder = 0; remainder < period.count; ++remainder) {
      std::vector<Range> taps = sum.as<Reduce>()->ranges;
      const Expr term =
          substitute(sum.as<Reduce>()->body, thin_out(taps, period.tap, period.count, remainder));
      const Facts facts = facts_.inside(followed_by(phase.ranges, taps));
      const Apply* guard = guard_of(term);
      if (guard && never_holds(guard->operands[0], facts)) continue;
      if (live || !guard) turn_.refuse("its test leaves taps of several remainders");
      const auto test = undecided_part(guard->operands[0], facts);
      const Expr guarded =
          test ? operate(Op::Select, {*test, guard->operands[1], guard->operands[2]})
               : guard->operands[1];
      const Expr body = replace_parts(term, [&](const Expr& part) {
        return part.as<Apply>() == guard ? std::optional(guarded) : std::nullopt;
      });
      live = reduce(Reduction::Sum, taps, body);
    }
    return live.value_or(identity(Reduction::Sum, sum.type()));
  }

  Turn& turn_;
  Location location_;
  Facts facts_;
  Block block_;
};

Program phases(Turn& turn) {
  const Site site = turn.assign(0);
  const Assign& statement = *site.stmt().as<Assign>();
  if (!first_period(statement)) turn.refuse("it has no one sum that tests a remainder");
  const Reduce sum = *outermost_reductions(statement.value).front().as<Reduce>();
  const std::vector<Range> all = followed_by(statement.ranges, sum.ranges);
  const Apply* guard = guard_of(sum.body);
  if (sum.reduction != Reduction::Sum || !guard || has_reduction(sum.body) || !is_box(all)) {
    turn.refuse("it is not a sum of guarded terms over a box");
  }
  if (reads_buffer(site.stmt(), statement.target.buffer) || has_checked_use(uses_in({site.stmt()})))
    turn.refuse("it reads its target, or has checked subscripts");

  Phaser phaser(turn, site);
  phaser.add_phases(statement);
  Block block = phaser.block();
  if (const Apply* product = as_op(sum.body, Op::Mul)) {
    const Expr& filter = product->operands[product->operands[0].as<Apply>() == guard ? 1 : 0];
    const std::vector<Range> ranges = ranges_needed(variables_of(filter), all);
    const Facts facts = site.facts(turn.program());
    if (!can_speculate(filter, facts.inside(ranges), buffers_of(turn.program())))
      turn.refuse("its filter may be out of bounds");
    append(block, rerun_unless_finite(turn, site.stmt(), filter, ranges, facts));
  }
  return replace(turn.program(), site, block);
}

}  // namespace

const MoveKind kPhases{
    .name = "phases",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "gives a transposed convolution a statement for each remainder of its results' "
               "places, with only the taps that reach those",
               "its sum tests no `(place - tap) % stride`; it reads its target; its ranges are not "
               "a box; there would be over 16"}},
    .play = phases,
    .offer = offer_assign,
    .traits = {.reads_early = true},
};

}  // namespace dojo
