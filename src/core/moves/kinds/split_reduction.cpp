// split_reduction ARRAY LOOP gives each iteration of a loop its own partial result, and joins them
// afterwards, so that the loop can run in parallel. It names the partial results and the last loop.
//
//     for i in 0..N:           ->      for i in 0..N:
//         total += f(i)                    total.partial[i] = 0
//                                          total.partial[i] += f(i)
//                                      for i.join in 0..N:
//                                          total += total.partial[i.join]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// The one accumulation that all of the uses make.
const Use& common_accumulation(const Turn& turn, const Loop& loop, const std::vector<Use>& uses) {
  if (uses.empty() || buffers_declared(loop.body).contains(turn.word(0))) {
    turn.refuse("the loop does not use it, or has its own");
  }
  for (const Use& use : uses) {
    if (!commute(turn.program(), uses.front(), use)) {
      turn.refuse("the loop does more with it than accumulate in an order that may change");
    }
    Names inner = names_of(use.ranges);
    inner.insert(loop.range.name);
    const auto moves = [&](const Index& subscript) {
      return reads_data(subscript) || intersects(variables_of(subscript), inner);
    };
    if (use.access != uses.front().access || std::ranges::any_of(use.access.subscripts, moves)) {
      turn.refuse("the loop accumulates into more than one element");
    }
  }
  return uses.front();
}

Program split_reduction(Turn& turn) {
  const Buffer total = turn.buffer(0);
  const Site site = turn.loop(1);
  Loop loop = *site.stmt().as<Loop>();
  const Use use = common_accumulation(turn, loop, uses_of(total.name, loop.body));
  const Facts facts = site.facts(turn.program());
  const auto room = room_for(loop.range.extent(), facts, {});
  if (loop.range.step != 1 || !buffers_read(loop.range).empty() || !room) {
    turn.refuse("the loop has a step, or bounds that are read from data");
  }
  if (!facts.inside(loop.range).proves_in_bounds(use.access, total)) {
    turn.refuse("the element may be out of bounds");
  }

  const Location location = site.stmt().location();
  const Buffer partial{turn.fresh(total.name + ".partial"), total.type, {*room}};
  const Range joining{turn.fresh(loop.range.name + ".join"), loop.range.start, loop.range.stop};
  const Access own = element(partial, {index_of(loop.range) - loop.range.start});
  loop.body = rewrite_accesses(loop.body, total.name, [&](const Access&) { return own; });
  loop.body.insert(loop.body.begin(), assign(turn.fresh(partial.name + ".init"), own,
                                             identity(*use.accumulate, total.type), location));
  const Stmt join =
      assign(turn.fresh(partial.name + ".join"), use.access,
             read(partial, {index_of(joining) - joining.start}), location, use.accumulate);
  return replace(turn.program(), site,
                 {declare(partial, location), at(site, loop), at(site, Loop{joining, {}, {join}})});
}

Offers offers_to_split_reduction(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop) return {};
  Offers offers;
  Names totals;
  for_each_stmt(loop->body, [&](const Stmt& stmt) {
    const auto* statement = stmt.as<Assign>();
    if (statement && statement->accumulate && !depends_on(statement->target, loop->range.name)) {
      totals.insert(statement->target.buffer);
    }
  });
  const Names own = buffers_declared(loop->body);
  for (const std::string& buffer : totals) {
    if (!own.contains(buffer)) offers.push_back({buffer, loop->range.name});
  }
  return offers;
}

}  // namespace

const MoveKind kSplitReduction{
    .name = "split_reduction",
    .forms = {{MoveGroup::Loops,
               {{"ARRAY"}, {"LOOP"}},
               "gives each iteration a partial result, joined afterwards",
               "the loop does more than accumulate into one element"}},
    .play = split_reduction,
    .offer = offers_to_split_reduction,
    .traits = {.reads_early = true},
};

}  // namespace dojo
