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
    "parallel", "LOOP", parallel, offer_plain, {.only_for = Hardware::Cpu, .sets_a_mark = true}};
const MoveKind kVectorise{"vectorise",
                          "LOOP LANES",
                          set_count<&Marks::vector, kMostLanes>,
                          offer_lanes,
                          {.sets_a_mark = true}};
const MoveKind kInterleave{"interleave",
                           "LOOP COPIES",
                           set_count<&Marks::interleave, kMostCopies>,
                           offer_copies,
                           {.sets_a_mark = true}};
const MoveKind kUnroll{"unroll",
                       "LOOP COPIES",
                       set_count<&Marks::unroll, kMostCopies>,
                       offer_copies,
                       {.sets_a_mark = true}};

}  // namespace dojo
