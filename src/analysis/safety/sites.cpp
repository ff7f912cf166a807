#include "analysis/safety/sites.h"

#include <algorithm>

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

bool reads_any(const Index& index, const Names& buffers) {
  return std::ranges::any_of(buffers_read(index),
                             [&](const std::string& name) { return buffers.contains(name); });
}

/// Replaces each value read from `changing` by a variable of which nothing is known.
Index forget(const Index& index, const Names& changing, int& count) {
  return map_atoms(index, [&](const Atom& atom) {
    if (!reads_any(Index(atom), changing)) return Index(atom);
    if (atom->kind == AtomKind::Data) return Index::variable(fmt::format("?{}", count++));
    std::vector<Index> operands = atom->operands;
    for (Index& operand : operands) {
      operand = forget(operand, changing, count);
    }
    return with_operands(atom, operands);
  });
}

}  // namespace

Sites sites_of(const Program& program) {
  Sites sites;
  add_block(program.body, {}, sites);
  return sites;
}

Facts facts_under(Facts facts, const std::vector<Range>& ranges, const std::vector<Guard>& guards,
                  const Names& changing) {
  int count = 0;
  for (Range range : ranges) {
    range.start = forget(range.start, changing, count);
    range.stop = forget(range.stop, changing, count);
    facts = facts.inside(range);
  }
  for (const Guard& guard : guards) {
    for (const Index& index : constraints_of(guard.condition, guard.truth).nonnegative) {
      if (!reads_any(index, changing)) facts = facts.given_nonnegative(index);
    }
  }
  return facts;
}

}  // namespace dojo::safety
