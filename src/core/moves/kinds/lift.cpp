// lift TEMPORARY moves a declaration out of the loop around it, with a new first dimension that
// gives each iteration its own part.
//
//     for i in 0..N:           ->      t: f32[N]
//         t: f32                       for i in 0..N:
//         t = x[i]                         t[i] = x[i]
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Buffer lifted(const Turn& turn, const Site& site, const Range& range) {
  Buffer buffer = site.stmt().as<Declare>()->buffer;
  const Facts facts = site.facts(turn.program());
  const bool is_checked = has_checked_use(uses_of(buffer.name, site.after()));
  std::vector<Index> shape{range.extent()};
  shape.insert(shape.end(), buffer.shape.begin(), buffer.shape.end());
  buffer.shape.clear();
  for (const Index& dimension : shape) {
    const auto room = room_for(dimension, facts, {range.name});
    if (!room) turn.refuse("the sizes set no limit to how large it would be");
    if (is_checked && !buffer.shape.empty() && *room != dimension) {
      turn.refuse("its subscripts are tested against a shape that changes");
    }
    buffer.shape.push_back(*room);
  }
  return buffer;
}

Program lift(Turn& turn) {
  const Site site = turn.temporary(0);
  const auto parent = site.parent();
  const Loop* loop = parent ? parent->stmt().as<Loop>() : nullptr;
  if (!loop) turn.refuse("it is not declared directly inside a loop");
  const Range& range = loop->range;
  if (range.step != 1) turn.refuse("the step of {} is not 1; rebase it", range.name);
  if (!buffers_read(range).empty()) turn.refuse("the bounds of {} are read from data", range.name);

  const Buffer buffer = lifted(turn, site, range);
  Block body = site.before();
  append(body, rewrite_accesses(site.after(), buffer.name, [&](Access access) {
           access.subscripts.insert(access.subscripts.begin(), index_of(range) - range.start);
           return access;
         }));
  return replace(turn.program(), *parent,
                 {at(site, Declare{buffer}), at(*parent, Loop{range, loop->marks, body})});
}

}  // namespace

const MoveKind kLift{
    .name = "lift",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}},
               "declares it outside its loop, with a part for each iteration",
               "the loop has a step, or bounds read from data"}},
    .play = lift,
    .offer = offer_temporary,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo
