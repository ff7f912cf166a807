// drop STATEMENT removes a statement whose temporary is not read again.
//
//     y[i] = t[i]      ->      y[i] = t[i]
//     t[i] = 0
#include <algorithm>

#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program drop(Turn& turn) {
  const Site site = turn.assign(0);
  const std::string& name = site.stmt().as<Assign>()->target.buffer;
  const auto declares_it = [&](const Stmt& stmt) {
    return stmt.as<Declare>() && stmt.as<Declare>()->buffer.name == name;
  };
  if (std::ranges::none_of(site.before(), declares_it)) {
    turn.refuse("{} is not a temporary of its own block", name);
  }
  if (buffers_read(site.after()).contains(name)) turn.refuse("{} is read later", name);
  if (has_checked_use(uses_in({site.stmt()}))) turn.refuse("some subscripts are checked");
  return replace(turn.program(), site, {});
}

}  // namespace

const MoveKind kDrop{
    .name = "drop",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "removes it, since nothing reads what it writes",
               "its target is read later, or is not a temporary of the same block; its subscripts "
               "are checked"}},
    .play = drop,
    .offer = offer_assign,
};

}  // namespace dojo
