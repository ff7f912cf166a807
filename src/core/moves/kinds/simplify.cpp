// simplify PLACE drops the cases of `min`, `max`, `//` and `%` that cannot arise from the
// subscripts and bounds of a loop or an assignment, also where they are within a subscript.
//
//     for i in 0..4:                 ->      for i in 0..4:
//         y[i % 4] = x[at[i // 4]]               y[i] = x[at[0]]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Expr with_plain_indices(const Expr& value, const Facts& facts);

Index with_plain_indices(const Index& index, const Facts& facts) {
  return facts.simplify(
      map_data(index, [&](const Expr& data) { return with_plain_indices(data, facts); }));
}

/// Leaves `facts` as they are inside the range.
void make_plain_and_enter(Range& range, Facts& facts) {
  range.start = with_plain_indices(range.start, facts);
  range.stop = with_plain_indices(range.stop, facts);
  facts = facts.inside(range);
}

Expr with_plain_indices(const Expr& value, const Facts& facts) {
  if (const auto* reduction = value.as<Reduce>()) {
    std::vector<Range> ranges = reduction->ranges;
    Facts inside = facts;
    for (Range& range : ranges) {
      make_plain_and_enter(range, inside);
    }
    return reduce(reduction->reduction, ranges, with_plain_indices(reduction->body, inside));
  }
  return map_children(
      value, [&](const Expr& child) { return with_plain_indices(child, facts); },
      [&](const Index& index) { return with_plain_indices(index, facts); });
}

Stmt with_plain_indices(const Stmt& stmt, Facts facts) {
  if (const auto* original = stmt.as<Assign>()) {
    Assign plain = *original;
    for (Range& range : plain.ranges) {
      make_plain_and_enter(range, facts);
    }
    for (Index& subscript : plain.target.subscripts) {
      subscript = with_plain_indices(subscript, facts);
    }
    plain.value = with_plain_indices(plain.value, facts);
    return Stmt::make(plain, stmt.location());
  }
  Stmt outer = stmt;
  if (const auto* original = stmt.as<Loop>()) {
    Loop plain = *original;
    make_plain_and_enter(plain.range, facts);
    outer = Stmt::make(plain, stmt.location());
  }
  return map_blocks(outer, [&](Block block) {
    for (Stmt& inner : block) {
      inner = with_plain_indices(inner, facts);
    }
    return block;
  });
}

Program simplify(Turn& turn) {
  const Site site = turn.loop_or_assign(0);
  if (has_checked_use(uses_in({site.stmt()})))
    turn.refuse("its subscripts are tested as they are used");
  const Stmt plain = with_plain_indices(site.stmt(), site.facts(turn.program()));
  if (plain == site.stmt()) turn.refuse("every case may arise");
  return replace(turn.program(), site, {plain});
}

/// Other moves leave simple subscripts behind, except for those that read data.
Offers offers_to_simplify(const Site& site) {
  if (!site.stmt().as<Loop>() && !site.stmt().as<Assign>()) return {};
  const bool gathers = std::ranges::any_of(uses_in({site.stmt()}), [](const Use& use) {
    return std::ranges::any_of(use.access.subscripts, reads_data);
  });
  if (!gathers) return {};
  return site.stmt().as<Loop>() ? offer_loop(site) : offer_assign(site);
}

}  // namespace

const MoveKind kSimplify{
    .name = "simplify",
    .forms = {{MoveGroup::Loops,
               {{"PLACE"}},
               "drops the cases of `min`, `max`, `//` and `%` that cannot arise from the "
               "subscripts and bounds of a loop or an assignment",
               "every case may arise; its subscripts are tested as they are used"}},
    .play = simplify,
    .offer = offers_to_simplify,
};

}  // namespace dojo
