#include "core/analysis/safety/sites.h"

#include "core/ir/match.h"
#include "core/ir/traverse.h"

namespace dojo::safety {
namespace {

void add_own_accesses(const Stmt& stmt, const Place& place, const Names* buffers, Sites& sites) {
  const Stmt head = map_blocks(stmt, [](const Block&) { return Block(); });
  for (Use& use : buffers ? uses_of_any(*buffers, {head}) : uses_in({head})) {
    use.ranges.insert(use.ranges.begin(), place.ranges.begin(), place.ranges.end());
    use.guards.insert(use.guards.begin(), place.guards.begin(), place.guards.end());
    sites.accesses.push_back({std::move(use), place.loops, place.branches});
  }
}

bool concerns_any(const Stmt& stmt, const Names& buffers) {
  return intersects(buffers_mentioned({stmt}), buffers) ||
         intersects(buffers_declared({stmt}), buffers);
}

void add_block(const Block& block, const Place& place, const Names* buffers, Sites& sites) {
  for (const Stmt& stmt : block) {
    if (stmt.as<Prefetch>() != nullptr) continue;
    if (buffers && !concerns_any(stmt, *buffers)) continue;
    add_own_accesses(stmt, place, buffers, sites);
    match(
        stmt,
        [&](const Declare& declare) {
          sites.temporaries.push_back({declare.buffer, stmt.location(), place});
        },
        [](const Assign&) {},
        [&](const Loop& loop) {
          Place inside = place;
          inside.loops.push_back(&loop);
          inside.ranges.push_back(loop.range);
          add_block(loop.body, inside, buffers, sites);
        },
        [&](const If& branch) {
          Place inside = place;
          inside.branches.push_back(&branch);
          inside.guards.push_back({branch.condition, true});
          add_block(branch.then_block, inside, buffers, sites);
          inside.guards.back().truth = false;
          add_block(branch.else_block, inside, buffers, sites);
        },
        [](const Prefetch&) {}, [](const Raise&) {});
  }
}

}  // namespace

Sites sites_of(const Program& program, const Names* buffers) {
  Sites sites;
  add_block(program.body, {}, buffers, sites);
  return sites;
}

}  // namespace dojo::safety
