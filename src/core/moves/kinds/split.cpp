// split LOOP SIZE cuts a loop in tiles. It names the outer loop, then the inner.
//
//     for i in 0..N:      ->      for i.outer in 0..(N + 3) // 4:
//         y[i] = 0                    for i.inner in 0..min(4, N - 4 * i.outer):
//                                         y[4 * i.outer + i.inner] = 0
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program split(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& loop = *site.stmt().as<Loop>();
  const std::int64_t size = turn.number(1, 1, std::int64_t{1} << 30);
  turn.require_steady_bounds(loop);

  const std::string outer_name = turn.fresh(loop.range.name + ".outer");
  const std::string inner_name = turn.fresh(loop.range.name + ".inner");
  const Tiling tiling = tile(loop.range, size, outer_name, inner_name, site.facts(turn.program()));
  Marks inner_marks = loop.marks;
  inner_marks.parallel = false;
  const Loop inner{tiling.inner, inner_marks,
                   substitute(loop.body, {{loop.range.name, tiling.value}})};
  const Marks outer_marks =
      loop.marks.level == GpuLevel::Grid ? loop.marks : Marks{.parallel = loop.marks.parallel};
  const Loop outer{tiling.outer, outer_marks, {at(site, inner)}};
  return replace(turn.program(), site, {at(site, outer)});
}

Offers offers_to_split(const Site& site) { return offer_loop(site, {2, 3, 4, 16, 64}); }

}  // namespace

const MoveKind kSplit{
    .name = "split",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}, {"SIZE"}},
               "cuts it in tiles; the last may be short",
               "it writes what its bounds read"}},
    .play = split,
    .offer = offers_to_split,
};

}  // namespace dojo
