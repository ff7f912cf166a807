// The moves that only set a mark on a loop: parallel, vectorise, interleave and unroll. A count of
// 1 takes the mark off. core/analysis/marks.h says when each is legal, which is checked after every
// move.
#include "core/analysis/marks.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program with_marks(const Turn& turn, const std::function<void(Marks&)>& change) {
  const Site site = turn.loop(0);
  Loop loop = *site.stmt().as<Loop>();
  change(loop.marks);
  if (loop.marks == site.stmt().as<Loop>()->marks) turn.refuse("the loop is already marked so");
  return replace(turn.program(), site, {at(site, loop)});
}

Program parallel(Turn& turn) {
  return with_marks(turn, [](Marks& marks) { marks.parallel = true; });
}

template <int Marks::* Count, int Most>
Program set_count(Turn& turn) {
  const auto count = static_cast<int>(turn.number(1, 1, Most));
  return with_marks(turn, [&](Marks& marks) { marks.*Count = count; });
}

Offers offer_plain(const Site& site) { return offer_loop(site); }
Offers offer_lanes(const Site& site) { return offer_loop(site, {4, 8, 16, 32, 48}); }
Offers offer_copies(const Site& site) { return offer_loop(site, {2, 3, 4, 6}); }

}  // namespace

const MoveKind kParallel{
    .name = "parallel",
    .forms = {{MoveGroup::Marks,
               {{"LOOP"}},
               "iterations are shared among threads",
               "iterations conflict; it is inside a parallel, vector or interleaved loop"}},
    .play = parallel,
    .offer = offer_plain,
    .traits = {.only_for = Hardware::Cpu, .sets_a_mark = true},
};
const MoveKind kVectorise{
    .name = "vectorise",
    .forms = {{MoveGroup::Marks,
               {{"LOOP"}, {"LANES"}},
               "`vector(n)`: up to 512 iterations run in lanes",
               "iterations conflict, other than in a reduction; it is inside a vector loop; "
               "inner bounds differ by lane; its body is not open"}},
    .play = set_count<&Marks::vector, kMostLanes>,
    .offer = offer_lanes,
    .traits = {.sets_a_mark = true},
};
const MoveKind kInterleave{
    .name = "interleave",
    .forms = {{MoveGroup::Marks,
               {{"LOOP"}, {"COPIES"}},
               "`interleave(n)`: up to 64 iterations run in step",
               "iterations conflict"}},
    .play = set_count<&Marks::interleave, kMostCopies>,
    .offer = offer_copies,
    .traits = {.sets_a_mark = true},
};
const MoveKind kUnroll{
    .name = "unroll",
    .forms = {{MoveGroup::Marks,
               {{"LOOP"}, {"COPIES"}},
               "`unroll(n)`: the body is repeated up to 64 times, in order",
               "only as below"}},
    .play = set_count<&Marks::unroll, kMostCopies>,
    .offer = offer_copies,
    .traits = {.sets_a_mark = true},
};

}  // namespace dojo
