// enclose STATEMENT puts a statement that writes one row in a loop over just that row, so that it
// can join the loops that sweep the others. It names the loop.
//
//     a[N - 1, j] = 0          ->      for a.row in N - 1..N:
//                                          a[N - 1, j] = 0
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

bool writes_one_row(const Assign& statement) {
  const std::vector<Index>& subscripts = statement.target.subscripts;
  return !subscripts.empty() && !reads_data(subscripts.front()) &&
         !intersects(variables_of(subscripts.front()), names_of(statement.ranges));
}

Program enclose(Turn& turn) {
  const Site site = turn.assign(0);
  const Assign& statement = *site.stmt().as<Assign>();
  if (!writes_one_row(statement)) turn.refuse("it does not write one row that is known beforehand");
  const Index& row = statement.target.subscripts.front();
  const Range range{turn.fresh(statement.name + ".row"), row, row + 1};
  return replace(turn.program(), site, nest({range}, {site.stmt()}, site.stmt().location()));
}

/// A statement that is alone in its block has no sweep to join.
Offers offers_to_enclose(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement || site.block().size() == 1 || !writes_one_row(*statement)) return {};
  const bool is_fixed =
      !statement->ranges.empty() || statement->target.subscripts.front().as_constant();
  return is_fixed ? offer_assign(site) : Offers{};
}

}  // namespace

const MoveKind kEnclose{
    .name = "enclose",
    .forms = {{MoveGroup::Loops,
               {{"STATEMENT"}},
               "puts a statement that writes one row in a loop over that row, so that it can "
               "join a sweep",
               "it writes several rows"}},
    .play = enclose,
    .offer = offers_to_enclose,
};

}  // namespace dojo
