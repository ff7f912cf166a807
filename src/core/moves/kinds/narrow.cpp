// narrow LOOP runs a loop whose body is one test only where the test holds. narrow STATEMENT does
// the same for the statement's masked reductions.
//
//     for j in 0..N:           ->      for j in 0..i + 1:
//         if j <= i:                       y[i, j] = 0
//             y[i, j] = 0
//
// A masked zero times a NaN or an infinity is NaN, so the factors that are skipped are searched.
#include <algorithm>
#include <cmath>

#include "core/analysis/safety.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/masking.h"
#include "core/moves/nan_search.h"
#include "core/moves/ranges.h"

namespace dojo {
namespace {

Program narrow_loop(Turn& turn, const Site& site) {
  const Loop& loop = *site.stmt().as<Loop>();
  const If* test = loop.body.size() == 1 ? loop.body.front().as<If>() : nullptr;
  if (!test || (!test->then_block.empty() && !test->else_block.empty())) {
    turn.refuse("its body is not one test with one side");
  }
  const bool truth = test->else_block.empty();
  const Constraints constraints = constraints_of(test->condition, truth);
  const auto range =
      restrict_range(loop.range, constraints.nonnegative, site.facts(turn.program()));
  if (!constraints.exact || !range) turn.refuse("the test does not hold on just one span of it");
  return replace(turn.program(), site,
                 {at(site, Loop{*range, loop.marks, truth ? test->then_block : test->else_block})});
}

class Narrower {
 public:
  Narrower(Turn& turn, const Site& site)
      : turn_(turn), site_(site), outside_(site.facts(turn.program())) {}

  Program play() {
    Assign statement = *site_.stmt().as<Assign>();
    statement.value = narrowed(statement.value, statement.ranges);
    if (statement == *site_.stmt().as<Assign>()) turn_.refuse("it has no masked reduction");
    Block block = site_.block();
    block[site_.position()] = at(site_, statement);
    block.insert(block.begin() + place_for_searches(), searches_.begin(), searches_.end());
    Program result = replace_block(turn_.program(), site_, block);
    const std::vector<std::string>& names = turn_.new_names();
    if (!names.empty()) turn_.refuse_if(unwritten_read(result, {names.begin(), names.end()}));
    return result;
  }

 private:
  Expr narrowed(const Expr& expr, const std::vector<Range>& around) {
    return replace_parts(expr, [&](const Expr& part) -> std::optional<Expr> {
      if (part.as<Load>()) return part;
      if (!part.as<Reduce>()) return std::nullopt;
      Reduce reduction = *part.as<Reduce>();
      reduction.body = narrowed(reduction.body, followed_by(around, reduction.ranges));
      return over_live_part(reduction, around)
          .value_or(reduce(reduction.reduction, reduction.ranges, reduction.body));
    });
  }

  std::optional<Expr> over_live_part(const Reduce& reduction, const std::vector<Range>& around) {
    if (is_arg_reduction(reduction.reduction)) return std::nullopt;
    const Facts facts = outside_.inside(around);
    const Range& whole = reduction.ranges.back();
    const std::vector<Range> outer(reduction.ranges.begin(), reduction.ranges.end() - 1);
    const auto masking =
        find_masking(reduction.body, whole, facts.inside(outer), turn_.program().strict);
    if (!masking) return std::nullopt;
    const auto [masked, changing] = split_zero_product(masking->masked, whole.name);
    const Expr neutral = identity(reduction.reduction, masked.type());
    // One copy of the masked value must be able to stand for any number of them.
    const bool is_idempotent = reduction.reduction == Reduction::Sum
                                   ? vanishes(masked)
                                   : reduction.reduction != Reduction::Product;
    if (masked != neutral && (!is_idempotent || !outer.empty() || depends_on(masked, whole.name))) {
      return std::nullopt;
    }
    const SkippedTerms skipped{around, reduction.ranges, masking->range};
    const auto is_findable = [&](const Expr& term) {
      return can_find_nan(turn_.program(), skipped, term, outside_);
    };
    if (!std::ranges::all_of(changing, is_findable)) return std::nullopt;

    Expr result = reduce(reduction.reduction, followed_by(outer, {masking->range}), masking->live);
    const auto join_if = [&](const Expr& condition, const Expr& value) {
      result = operate(combiner(reduction.reduction),
                       {result, operate(Op::Select, {condition, value, neutral})});
    };
    if (masked != neutral) {
      const Index live_count = facts.simplify(max(masking->range.extent(), 0));
      join_if(operate(Op::Less, {index_value(live_count), index_value(whole.extent())}), masked);
    }
    const std::string stem = site_.stmt().as<Assign>()->name + ".skipped";
    for (const Expr& term : changing) {
      join_if(add_test_for_skipped_nan(turn_, stem, skipped, term, outside_, searches_),
              real_constant(std::nan(""), term.type()));
    }
    return result;
  }

  /// As early as can be, so that they part no statements that could share loops.
  std::ptrdiff_t place_for_searches() const {
    const Names sources = buffers_read(searches_);
    std::size_t place = site_.position();
    for (; place > 0; --place) {
      const Block earlier{site_.block()[place - 1]};
      if (intersects(buffers_written(earlier), sources) ||
          intersects(buffers_declared(earlier), sources)) {
        break;
      }
    }
    return static_cast<std::ptrdiff_t>(place);
  }

  Turn& turn_;
  const Site& site_;
  Facts outside_;
  Block searches_;
};

Program narrow(Turn& turn) {
  const Site site = turn.loop_or_assign(0);
  return site.stmt().as<Loop>() ? narrow_loop(turn, site) : Narrower(turn, site).play();
}

Offers offers_to_narrow(const Site& site) {
  return site.stmt().as<Loop>() ? offer_loop(site) : offer_assign(site);
}

}  // namespace

const MoveKind kNarrow{
    .name = "narrow",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "runs masked reductions over their live part",
               "it has none"},
              {MoveGroup::Loops,
               {{"LOOP"}},
               "turns the test that is its body into bounds",
               "the test does not hold on one span"}},
    .play = narrow,
    .offer = offers_to_narrow,
};

}  // namespace dojo
