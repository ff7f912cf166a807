// stream STATEMENT writes past the caches, which saves reading memory only to overwrite it.
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program stream(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  if (statement.stream) turn.refuse("it already streams");
  if (statement.accumulate) turn.refuse("it reads the elements that it writes");
  if (statement.target.subscripts.empty()) turn.refuse("it writes a scalar");
  statement.stream = true;
  return replace(turn.program(), site, {at(site, statement)});
}

}  // namespace

const MoveKind kStream{
    .name = "stream",
    .forms = {{MoveGroup::Memory,
               {{"STATEMENT"}},
               "writes past the caches",
               "it accumulates, or writes a scalar"}},
    .play = stream,
    .offer = offer_assign,
    .traits = {.only_for = Hardware::Cpu},
};

}  // namespace dojo
