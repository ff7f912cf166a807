// speculate LOOP takes a loop, with all that comes before it, out of the condition around it, so
// that threads which disagree on the condition still run the loop together.
//
//     if j <= i:                  ->      sum: f32 = 0
//         sum: f32 = 0                    for d in 0..D:
//         for d in 0..D:                      sum += q[i, d] * k[j, d]
//             sum += q[i, d] * k[j, d]    if j <= i:
//         s[i, j] = sum                       s[i, j] = sum
#include <algorithm>

#include "core/analysis/safety.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

void require_harmless(const Turn& turn, const Block& early, const Facts& facts) {
  const Buffers buffers = buffers_of(turn.program());
  const Names own = buffers_declared(early);
  if (holds_array_code(early)) turn.refuse("its statements must be opened first");
  for (const Use& use : uses_in(early)) {
    const Buffer& buffer = buffers.at(use.access.buffer);
    if (use.writes && !(own.contains(buffer.name) && buffer.shape.empty())) {
      turn.refuse("it writes {}, which is not a scalar of its own", buffer.name);
    }
    if (use.stmt.as<Loop>()) turn.refuse("the bounds of a loop are read from data");
    if (!facts_at(use, facts).proves_in_bounds(use.access, buffer)) {
      turn.refuse("without the condition, {} may be read out of bounds", buffer.name);
    }
  }
}

Program speculate(Turn& turn) {
  const Site site = turn.loop(0);
  const auto parent = site.parent();
  const If* branch = parent ? parent->stmt().as<If>() : nullptr;
  if (!branch) turn.refuse("it is not directly inside a condition");
  Block block = site.before();
  block.push_back(site.stmt());
  require_harmless(turn, block, parent->facts(turn.program()));

  Names assignments;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (stmt.as<Assign>()) assignments.insert(stmt.as<Assign>()->name);
    if (stmt.as<Declare>() && !stmt.as<Declare>()->buffer.shape.empty())
      turn.refuse("it declares an array");
  });
  If rest = *branch;
  (site.within(branch->then_block) ? rest.then_block : rest.else_block) = site.after();
  block.push_back(at(*parent, rest));
  Program result = replace(turn.program(), *parent, block);
  turn.refuse_if(unwritten_read(result, assignments));
  return result;
}

Offers offers_to_speculate(const Site& site) {
  const auto parent = site.parent();
  return parent && parent->stmt().as<If>() ? offer_loop(site) : Offers{};
}

}  // namespace

const MoveKind kSpeculate{
    .name = "speculate",
    .forms = {{MoveGroup::Gpus,
               {{"LOOP"}},
               "takes a loop out of the condition around it, so that all threads reach it",
               "it writes more than its own scalars; it might read out of bounds"}},
    .play = speculate,
    .offer = offers_to_speculate,
    .traits = {.only_for = Hardware::Gpu, .widens_scopes = true},
};

}  // namespace dojo
