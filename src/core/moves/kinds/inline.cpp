// inline TEMPORARY computes a temporary's elements where they are read.
//
//     t[i] = x[i] * 2             ->      y[i] = x[i + 1] * 2 + 1
//     y[i] = t[i + 1] + 1
#include "core/moves/array_statement.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

constexpr std::int64_t kMostInlinedParts = 5'000;

Program inline_temporary(Turn& turn) {
  const Definition definition(turn);
  const std::string& name = definition.buffer().name;
  const Expr stored = cast(definition.buffer().type, definition.statement().value);
  std::int64_t parts = 0;
  for_each_expr(stored, [&](const Expr&) { ++parts; });
  if (parts * std::ssize(uses_of(name, definition.site().after())) > kMostInlinedParts) {
    turn.refuse("the code would grow by more than {} operations", kMostInlinedParts);
  }

  Block block = definition.site().before();
  block.erase(block.begin() + static_cast<std::ptrdiff_t>(definition.declaration().position()));
  append(block, definition.with_reads([&](const Expr&, const Substitution& indices) {
    return substitute(stored, indices);
  }));
  const auto prefetches_it = [&](const Stmt& stmt) {
    return stmt.as<Prefetch>() && stmt.as<Prefetch>()->access.buffer == name;
  };
  if (any_stmt(block, prefetches_it)) turn.refuse("it is prefetched");
  return replace_block(turn.program(), definition.site(), block);
}

}  // namespace

const MoveKind kInline{
    .name = "inline",
    .forms = {{MoveGroup::ArrayStatements,
               {{"TEMPORARY"}},
               "computes its elements where they are read",
               "no single statement defines it; its sources change first; its subscripts are "
               "checked"}},
    .play = inline_temporary,
    .offer = offer_temporary,
};

}  // namespace dojo
