// hoist LOOP computes what does not change in a loop once, before it. It names the new scalars.
//
//     for j in 0..M:                   ->      j.fixed = sqrt(v[i])
//         y[i, j] = x[i, j] * sqrt(v[i])       for j in 0..M:
//                                                  y[i, j] = x[i, j] * j.fixed
#include "core/moves/build.h"
#include "core/moves/invariance.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

bool is_worth_hoisting(const Expr& value) {
  if (const auto* read_value = value.as<Load>()) return !read_value->access.subscripts.empty();
  return is_costly(value) || !buffers_read(value).empty();
}

Program hoist(Turn& turn) {
  const Site site = turn.loop(0);
  Loop loop = *site.stmt().as<Loop>();
  if (holds_array_code(loop.body)) turn.refuse("its statements must be opened first");
  const Invariance invariance(site.stmt());
  const Facts facts = site.facts(turn.program());
  const Buffers buffers = buffers_of(turn.program());
  const Location location = site.stmt().location();

  Block block;
  std::map<Expr, Expr> hoisted;
  const auto hoist_part = [&](const Expr& part) -> std::optional<Expr> {
    if (hoisted.contains(part)) return hoisted.at(part);
    if (!is_worth_hoisting(part) || !invariance.holds_for(part) ||
        !can_speculate(part, facts, buffers)) {
      return std::nullopt;
    }
    const Buffer scalar{turn.fresh(loop.range.name + ".fixed"), part.type()};
    block.push_back(declare(scalar, location));
    block.push_back(assign(scalar.name, element(scalar), part, location));
    return hoisted.emplace(part, read(scalar)).first->second;
  };
  for (Stmt& stmt : loop.body) {
    stmt = map_parts(
        stmt, [&](const Expr& expr) { return replace_parts(expr, hoist_part); },
        [](const Index& index) { return index; });
  }
  if (block.empty()) turn.refuse("nothing in it stays the same and is safe to compute early");
  block.push_back(at(site, loop));
  return replace(turn.program(), site, block);
}

Offers offers_to_hoist(const Site& site) { return offer_loop(site); }

}  // namespace

const MoveKind kHoist{
    .name = "hoist",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}},
               "computes what does not change before it",
               "nothing is safe to compute early"}},
    .play = hoist,
    .offer = offers_to_hoist,
    .traits = {.reads_early = true},
};

}  // namespace dojo
