#include "analysis/safety/sites.h"

#include "ir/traverse.h"

namespace dojo::safety {
namespace {

void add_own_accesses(const Stmt& stmt, const Place& place, Sites& sites) {
  const Stmt head = map_blocks(stmt, [](const Block&) { return Block(); });
  for (Use& use : uses_in({head})) {
    use.ranges.insert(use.ranges.begin(), place.ranges.begin(), place.ranges.end());
    use.guards.insert(use.guards.begin(), place.guards.begin(), place.guards.end());
    sites.accesses.push_back({std::move(use), place.loops, place.branches});
  }
}

void add_block(const Block& block, const Place& place, Sites& sites) {
  for (const Stmt& stmt : block) {
    if (stmt.as<Prefetch>() != nullptr) continue;
    add_own_accesses(stmt, place, sites);
    if (const auto* declare = stmt.as<Declare>()) {
      sites.temporaries.push_back({declare->buffer, stmt.location(), place});
    } else if (const auto* loop = stmt.as<Loop>()) {
      Place inside = place;
      inside.loops.push_back(loop);
      inside.ranges.push_back(loop->range);
      add_block(loop->body, inside, sites);
    } else if (const auto* branch = stmt.as<If>()) {
      Place inside = place;
      inside.branches.push_back(branch);
      inside.guards.push_back({branch->condition, true});
      add_block(branch->then_block, inside, sites);
      inside.guards.back().truth = false;
      add_block(branch->else_block, inside, sites);
    }
  }
}

}  // namespace

Sites sites_of(const Program& program) {
  Sites sites;
  add_block(program.body, {}, sites);
  return sites;
}

}  // namespace dojo::safety
