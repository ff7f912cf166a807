// open STATEMENT turns an array statement and its reductions into loops; with no argument, all of
// them. open STATEMENT INDEX SIZE takes the reductions over INDEX in blocks, each with its own
// partial result. A long f32 sum is always blocked, and its blocks are added up in f64.
//
//     y[i] = sum[j](x[i, j])      ->      for y.i in 0..N:
//                                             y.sum: f32 = 0
//                                             for y.j in 0..M:
//                                                 y.sum += x[y.i, y.j]
//                                             y[y.i] = y.sum
#include "core/moves/kinds.h"
#include "core/moves/opener.h"
#include "core/moves/sums.h"

namespace dojo {
namespace {

Program open_everything(Turn& turn) {
  if (!holds_array_code(turn.program().body)) turn.refuse("everything is open already");
  Program result = turn.program();
  result.body = Opener(turn, std::nullopt).open(result.body, Facts(result));
  return result;
}

Program open(Turn& turn) {
  if (turn.argument_count() == 0) return open_everything(turn);
  const Site site = turn.assign(0);
  if (!holds_array_code({site.stmt()}))
    turn.refuse("it is open already, with no indices and no reductions");
  std::optional<Blocking> blocking;
  if (turn.argument_count() > 1) blocking = {turn.word(1), turn.number(2, 1, kLongestShortSum)};
  Opener opener(turn, blocking);
  const Block loops = opener.open(Block{site.stmt()}, site.facts(turn.program()));
  if (blocking && !opener.used_blocking()) turn.refuse("it does not reduce over {}", turn.word(1));
  return replace(turn.program(), site, loops);
}

Offers offers_to_open(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement || !holds_array_code({site.stmt()})) return {};
  Offers offers{{statement->name}};
  for_each_expr(statement->value, [&](const Expr& expr) {
    const auto* reduction = expr.as<Reduce>();
    if (!reduction) return;
    for (const Range& range : reduction->ranges) {
      offers.push_back({statement->name, range.name, "4"});
    }
  });
  return offers;
}

}  // namespace

const MoveKind kOpen{
    .name = "open",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT", Need::Optional}},
               "turns a statement, or all, into loops",
               "it is in loops already"},
              {MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"INDEX"}, {"SIZE"}},
               "the same, with the reductions over `INDEX` taken in blocks",
               "a block of a long sum would be too long; the kernel is `strict`"}},
    .play = open,
    .offer = offers_to_open,
};

}  // namespace dojo
