// rebase LOOP makes a loop count up from 0 by 1.
//
//     for i in N - 1..-1 step -1:      ->      for i in 0..N:
//         y[i] = 0                                 y[N - 1 - i] = 0
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program rebase(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& loop = *site.stmt().as<Loop>();
  const Range& range = loop.range;
  if (range.start == 0 && range.step == 1) turn.refuse("it already counts up from 0 by 1");
  turn.require_steady_bounds(loop);
  const Loop rebased{{range.name, 0, range.extent()},
                     loop.marks,
                     substitute(loop.body, {{range.name, value_at(range, index_of(range))}})};
  return replace(turn.program(), site, {at(site, rebased)});
}

Offers offers_to_rebase(const Site& site) { return offer_loop(site); }

}  // namespace

const MoveKind kRebase{
    .name = "rebase",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}},
               "makes it count up from 0 by 1",
               "it does already; it writes what its bounds read"}},
    .play = rebase,
    .offer = offers_to_rebase,
};

}  // namespace dojo
