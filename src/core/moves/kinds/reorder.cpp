// reorder MOVED BEFORE moves a statement up its block, to just before another. Each is named by
// itself or by something inside it.
//
//     t[i] = x[i]      ->      u[i] = z[i]
//     u[i] = z[i]              t[i] = x[i]
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program reorder(Turn& turn) {
  const Site named = turn.loop_or_assign(1);
  Site moved = turn.loop_or_assign(0);
  while (!named.within(moved.block())) {
    moved.path.pop_back();
  }
  const Site place = *named.within(moved.block());
  if (place.position() >= moved.position()) {
    turn.refuse("{} does not come after {}", turn.word(0), turn.word(1));
  }

  const Names needed = buffers_mentioned({moved.stmt()});
  Block block = place.before();
  Block passed;
  Block travelling;
  for (std::size_t position = place.position(); position < moved.position(); ++position) {
    const Stmt& stmt = place.block()[position];
    const bool comes_along = stmt.as<Declare>() && needed.contains(stmt.as<Declare>()->buffer.name);
    (comes_along ? travelling : passed).push_back(stmt);
  }
  if (intersects(buffers_read(travelling), buffers_written(passed))) {
    turn.refuse("the shape of a temporary that it needs is not known earlier");
  }
  turn.refuse_if(order_conflict(turn.setting(place), passed, {moved.stmt()}));
  append(block, travelling);
  block.push_back(moved.stmt());
  append(block, passed);
  append(block, moved.after());
  return replace_block(turn.program(), place, block);
}

Offers offers_to_reorder(const Site& site) {
  const auto moved = handle_of(site.stmt());
  for (std::size_t earlier = site.position(); moved && earlier > 0; --earlier) {
    if (const auto place = handle_of(site.block()[earlier - 1])) return {{*moved, *place}};
  }
  return {};
}

}  // namespace

const MoveKind kReorder{
    .name = "reorder",
    .forms = {{MoveGroup::Loops,
               {{"MOVED"}, {"BEFORE"}},
               "moves a statement up its block",
               "it conflicts with one that it passes"}},
    .play = reorder,
    .offer = offers_to_reorder,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo
