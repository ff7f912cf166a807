// alias TEMPORARY computes a temporary in the result that it is then copied to.
//
//     t[i] = x[i]              ->      y[i] = x[i]
//     t[0] += 1                        y[0] += 1
//     y[i] = t[i]
#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

bool copies_all_to_result(const Program& program, const Stmt& stmt, const Buffer& temporary) {
  const auto* copy = stmt.as<Assign>();
  const Parameter* result = copy ? program.parameter(copy->target.buffer) : nullptr;
  return result && result->role == Role::Result && result->buffer.type == temporary.type &&
         result->buffer.shape == temporary.shape && !copy->accumulate &&
         writes_all_of(*copy, result->buffer) &&
         copy->value == read(temporary, copy->target.subscripts);
}

Program alias(Turn& turn) {
  const Site site = turn.temporary(0);
  const Buffer& temporary = site.stmt().as<Declare>()->buffer;
  Block rest = site.after();
  const auto copy = std::ranges::find_if(rest, [&](const Stmt& stmt) {
    return copies_all_to_result(turn.program(), stmt, temporary);
  });
  if (site.parent() || temporary.shape.empty() || copy == rest.end()) {
    turn.refuse("it is not an array that is copied whole to a result, outside all loops");
  }
  const std::string result = copy->as<Assign>()->target.buffer;
  const Block later(copy + 1, rest.end());
  if (buffers_written(later).contains(temporary.name)) turn.refuse("it changes after the copy");
  if (has_checked_use(uses_of(temporary.name, rest))) turn.refuse("its subscripts are checked");
  rest.erase(copy);
  Block block = site.before();
  append(block, rest);
  if (buffers_mentioned(block).contains(result)) turn.refuse("{} has other uses", result);
  return replace_block(turn.program(), site,
                       rewrite_accesses(block, temporary.name, [&](Access access) {
                         access.buffer = result;
                         return access;
                       }));
}

}  // namespace

const MoveKind kAlias{
    .name = "alias",
    .forms = {{MoveGroup::Memory,
               {{"TEMPORARY"}},
               "computes it in the result that it is copied to",
               "it is declared in a loop; it changes after the copy; the result has other uses; "
               "its subscripts are checked"}},
    .play = alias,
    .offer = offer_temporary,
};

}  // namespace dojo
