// branch STATEMENT SIZE LIMIT gives a statement one copy for small values of a size and one for the
// rest, so that each can be optimised in its own way. It names the second copy.
//
//     y[i] = sum[r](x[i + r])      ->      if R <= 16:
//                                              y[i] = sum[r](x[i + r])
//                                          else:
//                                              y[i] = sum[r](x[i + r]) as y.large
#include <algorithm>

#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program branch(Turn& turn) {
  const Site site = turn.assign(0);
  const std::vector<std::string> sizes = turn.program().all_sizes();
  if (std::ranges::find(sizes, turn.word(1)) == sizes.end()) {
    turn.refuse("there is no open size {}", turn.word(1));
  }
  const Index limit = turn.number(2, 0, std::int64_t{1} << 40);
  const Expr is_small =
      operate(Op::LessEqual, {index_value(Index::variable(turn.word(1))), index_value(limit)});
  Assign large = *site.stmt().as<Assign>();
  large.name = turn.fresh(large.name + ".large");
  return replace(turn.program(), site, {at(site, If{is_small, {site.stmt()}, {at(site, large)}})});
}

Offers offers_to_branch(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Names sizes;
  for (const Use& use : uses_in({site.stmt()})) {
    for (const Range& range : use.ranges) {
      sizes.merge(variables_of(range.stop));
    }
  }
  Offers offers;
  for (const std::string& size : sizes) {
    offers.push_back({statement->name, size, "16"});
  }
  return offers;
}

}  // namespace

const MoveKind kBranch{
    .name = "branch",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"SIZE"}, {"LIMIT"}},
               "makes one copy for `SIZE <= LIMIT` and one for the rest",
               "the size is not open"}},
    .play = branch,
    .offer = offers_to_branch,
};

}  // namespace dojo
