// bind_grid LOOP, bind_block LOOP THREADS and bind_warp LOOP LANES say which part of a GPU runs a
// loop's iterations. A count of 1 takes any binding off. core/analysis/marks.h and
// core/analysis/teams.h say when each is legal, which is checked after every move.
#include "core/analysis/teams.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program bound_to(const Turn& turn, GpuLevel level, int threads) {
  const Site site = turn.loop(0);
  Loop loop = *site.stmt().as<Loop>();
  if (loop.marks.level == level && loop.marks.threads == threads) {
    turn.refuse("the loop is already marked so");
  }
  loop.marks.level = level;
  loop.marks.threads = threads;
  return replace(turn.program(), site, {at(site, loop)});
}

Program bind_grid(Turn& turn) { return bound_to(turn, GpuLevel::Grid, 1); }

template <GpuLevel Level, int Most>
Program bind_threads(Turn& turn) {
  const auto threads = static_cast<int>(turn.number(1, 1, Most));
  return bound_to(turn, threads == 1 ? GpuLevel::None : Level, threads);
}

Offers offer_grid(const Site& site) { return offer_loop(site); }
Offers offer_threads(const Site& site) { return offer_loop(site, {4, 16, 64, 256}); }
Offers offer_warp_lanes(const Site& site) { return offer_loop(site, {8, 32}); }

}  // namespace

const MoveKind kBindGrid{
    .name = "bind_grid",
    .forms = {{MoveGroup::Gpus,
               {{"LOOP"}},
               "`grid`: each iteration is a block of threads",
               "iterations conflict; its bounds, or a condition around it, read data; it is "
               "inside a bound loop and is not all of a grid's body; the grid is not a rectangle"}},
    .play = bind_grid,
    .offer = offer_grid,
    .traits = {.only_for = Hardware::Gpu, .sets_a_mark = true},
};
const MoveKind kBindBlock{
    .name = "bind_block",
    .forms = {{MoveGroup::Gpus,
               {{"LOOP"}, {"THREADS"}},
               "`block(n)`: iterations are dealt out to `n` threads, or to `n` teams if loops "
               "inside are bound too",
               "iterations conflict, other than in the reduction of a scalar; `n` is not a power"
               " of two; a block would have over 1,024 threads; some threads might not reach it"}},
    .play = bind_threads<GpuLevel::Block, kMostBlockThreads>,
    .offer = offer_threads,
    .traits = {.only_for = Hardware::Gpu, .sets_a_mark = true},
};
const MoveKind kBindWarp{
    .name = "bind_warp",
    .forms = {{MoveGroup::Gpus,
               {{"LOOP"}, {"LANES"}},
               "`warp(n)`: the same for up to 32 lanes of one warp",
               "as for `bind_block`; a loop inside is bound"}},
    .play = bind_threads<GpuLevel::Warp, kWarpThreads>,
    .offer = offer_warp_lanes,
    .traits = {.only_for = Hardware::Gpu, .sets_a_mark = true},
};

}  // namespace dojo
