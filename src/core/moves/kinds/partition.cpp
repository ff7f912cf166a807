// partition LOOP cuts a loop in two where a test of its index turns, and drops the test from both
// parts. The first keeps the name, and it names the second.
//
//     for i in 0..N:                        ->      for i in 0..min(1, N):
//         y[i] = x[i - 1] if i > 0 else 0               y[i] = 0
//                                                   for i.rest in 1..N:
//                                                       y[i.rest] = x[i.rest - 1]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/rename.h"

namespace dojo {
namespace {

/// So few iterations gain nothing from a mark.
constexpr std::int64_t kLongestUnmarkedPart = 2;

/// A comparison that is `before` throughout the first range, and the opposite in the second.
struct TurningTest {
  Expr comparison;
  bool before;
  Range first;
  Range second;
};

bool is_connective(const Expr& test) { return as_op(test, Op::And) || as_op(test, Op::Or); }

class TestFinder {
 public:
  TestFinder(const Program& program, const Site& site)
      : range_(site.stmt().as<Loop>()->range), facts_(site.facts(program)) {
    for (const Use& use : uses_in(site.stmt().as<Loop>()->body)) {
      inner_indices_.merge(names_of(use.ranges));
    }
    for_each_expr(site.stmt(), [&](const Expr& part) {
      if (const auto* reduction = part.as<Reduce>())
        inner_indices_.merge(names_of(reduction->ranges));
    });
  }

  std::optional<TurningTest> in(const Expr& test) const {
    if (is_connective(test)) {
      const std::optional<TurningTest> left = in(test.as<Apply>()->operands[0]);
      return left ? left : in(test.as<Apply>()->operands[1]);
    }
    const Constraints constraints = constraints_of(test);
    if (!constraints.exact || constraints.nonnegative.size() != 1 || !buffers_read(test).empty() ||
        intersects(variables_of(test), inner_indices_)) {
      return std::nullopt;
    }
    const Index& margin = constraints.nonnegative.front();
    const std::int64_t stride =
        stride_of(margin, range_.name).value_or(0).as_constant().value_or(0);
    const auto holding = restrict_range(range_, {margin}, facts_);
    const auto failing = restrict_range(range_, {-margin - 1}, facts_);
    if (stride == 0 || !holding || !failing) return std::nullopt;
    return stride < 0 ? TurningTest{test, true, *holding, *failing}
                      : TurningTest{test, false, *failing, *holding};
  }

 private:
  Range range_;
  Facts facts_;
  Names inner_indices_;
};

Expr with_test_decided(const Expr& test, const Expr& comparison, bool truth) {
  if (test == comparison) return integer_constant(truth ? 1 : 0, Type::Bool);
  if (!is_connective(test)) return test;
  const Apply& both = *test.as<Apply>();
  Expr left = with_test_decided(both.operands[0], comparison, truth);
  Expr right = with_test_decided(both.operands[1], comparison, truth);
  const double neutral = both.op == Op::And ? 1 : 0;
  if (left.as<Constant>()) return is_constant(left, neutral) ? right : left;
  if (is_constant(right, neutral)) return left;
  if (right.as<Constant>() && buffers_read(left).empty()) return right;
  return operate(both.op, {left, right});
}

Block with_test_decided(const Block& block, const Expr& comparison, bool truth) {
  return rewrite(block, [&](const Expr& part) {
    const Apply* choice = as_op(part, Op::Select);
    if (!choice) return part;
    const Expr test = with_test_decided(choice->operands[0], comparison, truth);
    if (test.as<Constant>()) return choice->operands[is_constant(test, 1) ? 1 : 2];
    return operate(Op::Select, {test, choice->operands[1], choice->operands[2]});
  });
}

Program partition(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& loop = *site.stmt().as<Loop>();
  if (loop.range.step != 1) turn.refuse("it has a step");
  turn.require_steady_bounds(loop);
  const TestFinder finder(turn.program(), site);
  std::optional<TurningTest> found;
  for_each_expr(site.stmt(), [&](const Expr& part) {
    if (const Apply* choice = as_op(part, Op::Select); choice && !found)
      found = finder.in(choice->operands[0]);
  });
  if (!found) turn.refuse("no choice in it turns at one value of its index");

  const Facts facts = site.facts(turn.program());
  Block parts;
  const auto add = [&](const Range& range, const Block& body) {
    const bool is_short = facts.proves_at_most(range.extent(), kLongestUnmarkedPart) &&
                          loop.marks.level == GpuLevel::None;
    parts.push_back(at(site, Loop{range, is_short ? Marks{} : loop.marks, body}));
  };
  add(found->first, with_test_decided(loop.body, found->comparison, found->before));
  Range rest = found->second;
  rest.name = turn.fresh(rest.name + ".rest");
  const Block later = with_test_decided(loop.body, found->comparison, !found->before);
  add(rest, substitute(renamed_copy(turn, later, ".rest"), {{loop.range.name, index_of(rest)}}));
  return replace(turn.program(), site, parts);
}

Offers offers_to_partition(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop) return {};
  bool tests_index = false;
  for_each_expr(site.stmt(), [&](const Expr& part) {
    const Apply* choice = as_op(part, Op::Select);
    tests_index |= choice && depends_on(choice->operands[0], loop->range.name);
  });
  return tests_index ? offer_loop(site) : Offers{};
}

}  // namespace

const MoveKind kPartition{
    .name = "partition",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}},
               "cuts it in two where a test of its index turns, and drops the test from both "
               "parts",
               "no `a if c else b` in it has such a test; it has a step; it writes what its "
               "bounds read"}},
    .play = partition,
    .offer = offers_to_partition,
};

}  // namespace dojo
