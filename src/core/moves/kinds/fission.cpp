// fission LOOP AT cuts a loop in two, before the statement of its body that is or holds AT. The
// first loop keeps the name, and it names the second.
//
//     for i in 0..N:           ->      for i in 0..N:
//         t[i] = x[i]                      t[i] = x[i]
//         y[i] = t[i]                  for i_2 in 0..N:
//                                          y[i_2] = t[i_2]
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program fission(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& loop = *site.stmt().as<Loop>();
  const auto cut = turn.loop_or_assign(1).within(loop.body);
  if (!cut) turn.refuse("{} is not inside that loop", turn.word(1));
  turn.require_steady_bounds(loop);

  Block rest{cut->stmt()};
  append(rest, cut->after());
  const Names first_needs = buffers_mentioned(cut->before());
  const Names rest_needs = buffers_mentioned(rest);
  Block first;
  Block second;
  for (const Stmt& stmt : cut->before()) {
    const auto* declaration = stmt.as<Declare>();
    const bool moves_on = declaration && rest_needs.contains(declaration->buffer.name);
    if (moves_on && first_needs.contains(declaration->buffer.name)) {
      turn.refuse("both parts use {}; lift it first", declaration->buffer.name);
    }
    (moves_on ? second : first).push_back(stmt);
  }
  if (buffers_written(first).empty()) turn.refuse("nothing comes before {}", turn.word(1));
  append(second, rest);
  turn.refuse_if(backward_conflict(turn.setting(site), loop.range, first, second));

  Range range = loop.range;
  range.name = turn.fresh(loop.range.name);
  second = substitute(second, {{loop.range.name, index_of(range)}});
  return replace(
      turn.program(), site,
      {at(site, Loop{loop.range, loop.marks, first}), at(site, Loop{range, loop.marks, second})});
}

Offers offers_to_fission(const Site& site) {
  const auto parent = site.parent();
  if (!parent || !parent->stmt().as<Loop>() || site.position() == 0) return {};
  const auto handle = handle_of(site.stmt());
  return handle ? Offers{{parent->stmt().as<Loop>()->range.name, *handle}} : Offers{};
}

}  // namespace

const MoveKind kFission{
    .name = "fission",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}, {"AT"}},
               "cuts it in two before `AT`",
               "a conflict would change order; both parts use one of its temporaries"}},
    .play = fission,
    .offer = offers_to_fission,
};

}  // namespace dojo
