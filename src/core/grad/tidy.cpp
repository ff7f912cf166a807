#include "core/grad/tidy.h"

#include <algorithm>
#include <ranges>

namespace dojo::grad {
namespace {

/// `live` has the buffers that are read later, and gains those that the block reads.
Block live_part(const Block& block, Names& live) {
  Block kept;
  Names mentioned;
  for (const Stmt& stmt : block | std::views::reverse) {
    std::optional<Stmt> needed;
    if (const auto* loop = stmt.as<Loop>()) {
      Block body;
      for (std::size_t known = live.size() + 1; std::exchange(known, live.size()) != live.size();) {
        body = live_part(loop->body, live);
      }
      if (!body.empty()) needed = Stmt::make(Loop{loop->range, {}, body}, stmt.location());
    } else if (const auto* branch = stmt.as<If>()) {
      const If rest{branch->condition, live_part(branch->then_block, live),
                    live_part(branch->else_block, live)};
      if (!rest.then_block.empty() || !rest.else_block.empty())
        needed = Stmt::make(rest, stmt.location());
    } else if (const auto* declaration = stmt.as<Declare>()) {
      if (mentioned.contains(declaration->buffer.name)) needed = stmt;
    } else if (stmt.as<Raise>() || live.contains(stmt.as<Assign>()->target.buffer)) {
      needed = stmt;
    }
    if (!needed) continue;
    kept.push_back(*needed);
    live.merge(buffers_read(Block{*needed}));
    mentioned.merge(buffers_mentioned({*needed}));
  }
  std::ranges::reverse(kept);
  return kept;
}

/// The buffer of a declaration, or of a statement that only clears.
std::optional<std::string> buffer_prepared_by(const Stmt& stmt) {
  if (const auto* declaration = stmt.as<Declare>()) return declaration->buffer.name;
  const auto* assign = stmt.as<Assign>();
  if (!assign || assign->accumulate || !is_constant(assign->value, 0) ||
      !buffers_read(Block{stmt}).empty())
    return std::nullopt;
  return assign->target.buffer;
}

/// Whether two statements have the same targets, whatever they call their indices.
bool has_same_targets(const Assign& a, const Assign& b) {
  if (a.ranges.size() != b.ranges.size()) return false;
  Substitution renaming;
  for (std::size_t at = 0; at < a.ranges.size(); ++at) {
    const Range range = substitute(a.ranges[at], renaming);
    const bool is_plain = std::ranges::count(b.target.subscripts, index_of(b.ranges[at])) > 0;
    if (range.start != b.ranges[at].start || range.stop != b.ranges[at].stop || !is_plain)
      return false;
    renaming[range.name] = index_of(b.ranges[at]);
  }
  return substitute(a.target, renaming) == b.target;
}

std::optional<Stmt> in_place_of_clearing(const Stmt& clearing, const Stmt& next) {
  const auto* sum = next.as<Assign>();
  if (!clearing.as<Assign>() || !sum || !has_same_targets(*clearing.as<Assign>(), *sum))
    return std::nullopt;
  if (sum->accumulate.value_or(Reduction::Sum) != Reduction::Sum) return std::nullopt;
  const Stmt first = statement(sum->ranges, sum->target, sum->value);
  return buffers_read(Block{first}).contains(sum->target.buffer) ? std::nullopt
                                                                 : std::optional(first);
}

Block with_late_preparations(const Block& block) {
  Block result;
  std::map<std::string, Block> waiting;
  for (Stmt stmt : block) {
    if (const auto buffer = buffer_prepared_by(stmt)) {
      waiting[*buffer].push_back(stmt);
      continue;
    }
    stmt = map_blocks(stmt, with_late_preparations);
    for (const std::string& name : buffers_mentioned({stmt})) {
      const auto entry = waiting.extract(name);
      if (!entry) continue;
      append(result, entry.mapped());
      if (const auto instead = in_place_of_clearing(result.back(), stmt)) {
        result.pop_back();
        stmt = *instead;
      }
    }
    result.push_back(stmt);
  }
  for (const auto& [name, statements] : waiting) {
    append(result, statements);
  }
  return result;
}

}  // namespace

Block tidied(const Block& body, const Names& results) {
  Names live = results;
  return with_late_preparations(live_part(body, live));
}

Block with_default_names(const Block& body) {
  Names taken;
  return rewrite_stmts(body, [&](const Stmt& stmt) -> Block {
    if (!stmt.as<Assign>()) return {stmt};
    Assign assign = *stmt.as<Assign>();
    assign.name = claim_name(assign.target.buffer, taken);
    return {Stmt::make(std::move(assign), stmt.location())};
  });
}

}  // namespace dojo::grad
