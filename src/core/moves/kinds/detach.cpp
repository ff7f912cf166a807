// detach STATEMENT sends an array statement that reads what it writes through a temporary. It names
// the temporary.
//
//     a[i] = a[N - 1 - i]      ->      a.new[i] = a[N - 1 - i]
//                                      a[i] = a.new[i]
#include "core/moves/array_statement.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program detach(Turn& turn) {
  const Site site = turn.assign(0);
  const Setting setting = turn.setting(site);
  if (!reads_own_writes(setting, site.stmt())) turn.refuse("it never reads what it has written");
  return replace(turn.program(), site, detached(turn, site.stmt(), setting.facts));
}

}  // namespace

const MoveKind kDetach{
    .name = "detach",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "sends an update in place through a temporary",
               "it never reads what it has written"}},
    .play = detach,
    .offer = offer_assign,
};

}  // namespace dojo
