// interchange LOOP swaps a loop with the one directly inside it.
//
//     for i in 0..N:               ->      for j in 0..N:
//         for j in 0..i + 1:                   for i in j..N:
//             y[i, j] = 0                          y[i, j] = 0
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// The swapped nest of loops whose inner bounds depend on the outer index.
Loop swap_triangular(const Turn& turn, const Site& site, const Loop& outer, const Loop& inner) {
  if (inner.range.step != 1) turn.refuse("the step of {} is not 1; rebase it", inner.range.name);
  const Facts facts = site.facts(turn.program());
  const Facts inside = facts.inside(outer.range);
  const auto start = inside.lower_bound(inner.range.start, {outer.range.name});
  const auto stop = inside.upper_bound(inner.range.stop, {outer.range.name});
  if (!start || !stop) turn.refuse("no limit is known for the bounds of {}", inner.range.name);

  const Range widest{inner.range.name, facts.simplify(*start), facts.simplify(*stop)};
  const Index index = index_of(inner.range);
  const auto narrowed = restrict_range(
      outer.range, {index - inner.range.start, inner.range.stop - 1 - index}, facts.inside(widest));
  if (!narrowed) {
    turn.refuse("the bounds of {} cannot be solved for {}", inner.range.name, outer.range.name);
  }
  return {widest, inner.marks, {at(site, Loop{*narrowed, outer.marks, inner.body})}};
}

Program interchange(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& outer = *site.stmt().as<Loop>();
  const Loop* inner = only_loop(outer.body);
  if (!inner) turn.refuse("its body is not a single loop");
  if (!buffers_read(inner->range).empty()) {
    turn.refuse("the bounds of {} are read from data", inner->range.name);
  }
  turn.require_steady_bounds(outer);
  turn.refuse_if(interchange_conflict(turn.setting(site), outer.range, *inner));

  const Loop swapped = depends_on(inner->range, outer.range.name)
                           ? swap_triangular(turn, site, outer, *inner)
                           : Loop{inner->range,
                                  inner->marks,
                                  {at(site, Loop{outer.range, outer.marks, inner->body})}};
  return replace(turn.program(), site, {at(site, swapped)});
}

Offers offers_to_interchange(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  return loop && only_loop(loop->body) ? offer_loop(site) : Offers{};
}

}  // namespace

const MoveKind kInterchange{
    .name = "interchange",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}},
               "swaps it with the loop directly inside, triangles too",
               "a conflict would change order; the inner bounds are read from data or cannot be "
               "solved"}},
    .play = interchange,
    .offer = offers_to_interchange,
};

}  // namespace dojo
