// mask TEMPORARY computes only the live part of a masked temporary, and hands the mask on to its
// readers, where `mask` and `narrow` can take it up.
//
//     s[i, j] = f(i, j) if j <= i else -inf      ->      s[i, j] = f(i, j) for j in 0..i + 1
//     top[i] = max[j](s[i, j])                           top[i] = max[j](s[i, j] if j <= i else
//     -inf)
#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/masking.h"

namespace dojo {
namespace {

Program mask(Turn& turn) {
  const Definition definition(turn);
  Assign statement = definition.statement();
  if (statement.ranges.empty()) turn.refuse("it is a scalar");
  const Facts facts =
      definition.site()
          .facts(turn.program())
          .inside(std::vector(statement.ranges.begin(), statement.ranges.end() - 1));
  const auto masking =
      find_masking(statement.value, statement.ranges.back(), facts, turn.program().strict);
  if (!masking || has_reduction(masking->masked)) {
    turn.refuse("no condition on {} masks it", statement.ranges.back().name);
  }
  statement.ranges.back() = masking->range;
  statement.value = masking->live;

  const Expr masked = cast(definition.buffer().type, masking->masked);
  Block block = definition.site().before();
  block.push_back(at(definition.site(), statement));
  append(block, definition.with_reads([&](const Expr& stored, const Substitution& indices) {
    return operate(Op::Select,
                   {substitute(masking->condition, indices), stored, substitute(masked, indices)});
  }));
  return replace_block(turn.program(), definition.site(), block);
}

}  // namespace

const MoveKind kMask{
    .name = "mask",
    .forms = {{MoveGroup::ArrayStatements,
               {{"TEMPORARY"}},
               "computes only the live part, and hands the mask to its readers",
               "as for `inline`; no condition on the last index masks it"}},
    .play = mask,
    .offer = offer_temporary,
};

}  // namespace dojo
