#include "core/moves/array_statement.h"

#include <algorithm>

#include "core/ir/describe.h"
#include "core/moves/build.h"

namespace dojo {
namespace {

/// A temporary with an element for each point of the ranges, and that element.
std::optional<Declare> room_for_values(const Assign& statement, const Facts& facts, Access& slot) {
  Buffer values{slot.buffer, statement.value.type()};
  const Facts inside = facts.inside(statement.ranges);
  for (const Range& range : statement.ranges) {
    const auto room = room_for(range.extent(), inside, names_of(statement.ranges));
    if (!room || !buffers_read(range).empty()) return std::nullopt;
    values.shape.push_back(*room);
    slot.subscripts.push_back(floor_div(index_of(range) - range.start, range.step));
  }
  return Declare{values};
}

/// Has the statement read a copy of the whole array that it writes.
Block with_snapshot(Turn& turn, const Stmt& stmt, const Facts& facts) {
  const Assign& statement = *stmt.as<Assign>();
  const Buffer original = buffers_of(turn.program()).at(statement.target.buffer);
  const Buffer snapshot{turn.fresh(original.name + ".before"), original.type, original.shape};
  std::vector<Range> ranges;
  std::vector<Index> subscripts;
  Names taken = names_of(turn.program());
  taken.merge(facts.range_names());
  for (const Index& dimension : original.shape) {
    ranges.push_back({claim_name("d", taken), 0, dimension});
    subscripts.push_back(index_of(ranges.back()));
  }
  const Assign copy{snapshot.name, ranges, element(snapshot, subscripts), std::nullopt,
                    read(original, subscripts)};
  Block block{declare(snapshot, stmt.location()), Stmt::make(copy, stmt.location())};
  append(block, rewrite({stmt}, [&](const Expr& expr) {
           const auto* old = expr.as<Load>();
           if (!old || old->access.buffer != original.name) return expr;
           Access access = old->access;
           access.buffer = snapshot.name;
           return load(access, old->stored);
         }));
  return block;
}

/// Renames each index of a reduction that would hide a name in scope.
Expr unshadowed(const Expr& expr, const Names& scope) {
  return replace_parts(expr, [&](const Expr& part) -> std::optional<Expr> {
    const auto* reduction = part.as<Reduce>();
    if (!reduction) return std::nullopt;
    Names inner = scope;
    Substitution renaming;
    std::vector<Range> ranges;
    for (const Range& range : reduction->ranges) {
      Range renamed = substitute(range, renaming);
      renamed.start = map_data(renamed.start, [&](const Expr& e) { return unshadowed(e, inner); });
      renamed.stop = map_data(renamed.stop, [&](const Expr& e) { return unshadowed(e, inner); });
      renamed.name = claim_name(range.name, inner);
      if (renamed.name != range.name) renaming[range.name] = index_of(renamed);
      ranges.push_back(renamed);
    }
    return reduce(reduction->reduction, ranges,
                  unshadowed(substitute(reduction->body, renaming), inner));
  });
}

Block unshadowed(const Block& block, const Names& scope) {
  return rewrite_stmts(block, [&](const Stmt& stmt) -> Block {
    bool reduces = false;
    for_each_expr(stmt, [&](const Expr& part) { reduces = reduces || part.as<Reduce>(); });
    if (!reduces) return {stmt};
    Names inner = scope;
    if (const auto* statement = stmt.as<Assign>()) inner.merge(names_of(statement->ranges));
    const ExprMap on_expr = [&](const Expr& expr) { return unshadowed(expr, inner); };
    return {map_parts(stmt, on_expr, [&](const Index& index) { return map_data(index, on_expr); })};
  });
}

Site find_definition(const Turn& turn, const Site& declaration) {
  const std::string& name = declaration.stmt().as<Declare>()->buffer.name;
  const Names defined{name};
  std::optional<Site> found;
  for (Site site = declaration; ++site.path.back().position < site.block().size();) {
    if (!writes_any(site.stmt(), defined)) continue;
    if (found || !site.stmt().as<Assign>()) turn.refuse("no single statement defines it");
    found = site;
  }
  if (!found) turn.refuse("nothing writes it");
  const Assign& statement = *found->stmt().as<Assign>();
  Names unplaced = names_of(statement.ranges);
  for (const Index& subscript : statement.target.subscripts) {
    if (!subscript.as_variable() || unplaced.erase(*subscript.as_variable()) == 0) {
      turn.refuse("the subscripts that define it are not just the statement's indices");
    }
  }
  Block up_to = found->before();
  up_to.push_back(found->stmt());
  const auto reads_it = [&](const Stmt& stmt) { return reads_buffer(stmt, name); };
  if (!unplaced.empty() || std::ranges::any_of(up_to, reads_it)) {
    turn.refuse("its elements are not each written once and then read");
  }
  return *found;
}

}  // namespace

Names declared_names(const Program& program) {
  Names names;
  for (const std::string& size : program.all_sizes()) {
    names.insert(size);
  }
  for (const auto& [name, buffer] : buffers_of(program)) {
    names.insert(name);
  }
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.as<Loop>()) names.insert(loop->range.name);
  });
  return names;
}

bool reads_own_writes(const Setting& setting, const Stmt& stmt) {
  Assign statement = *stmt.as<Assign>();
  const std::vector<Range> ranges = std::exchange(statement.ranges, {});
  if (!buffers_read(Block{stmt}).contains(statement.target.buffer)) return false;
  const auto is_harmless = [](const Use& earlier, const Use& later) {
    return !earlier.writes || later.writes;
  };
  Setting level = setting;
  Block loops = nest(ranges, {Stmt::make(statement)}, {});
  while (const Loop* loop = only_loop(loops)) {
    if (buffers_read(loop->range).contains(statement.target.buffer)) return true;
    if (carried_conflict(level, *loop, is_harmless)) return true;
    level.facts = level.facts.inside(loop->range);
    loops = Block(loop->body);
  }
  return false;
}

bool writes_all_of(const Assign& statement, const Buffer& buffer) {
  if (statement.target.buffer != buffer.name || statement.ranges.size() != buffer.shape.size())
    return false;
  for (std::size_t axis = 0; axis < buffer.shape.size(); ++axis) {
    const Range& range = statement.ranges[axis];
    const bool is_whole = range == Range{range.name, 0, buffer.shape[axis]};
    if (!is_whole || statement.target.subscripts[axis] != index_of(range)) return false;
  }
  return true;
}

std::vector<std::size_t> order_in_memory(const Assign& statement) {
  std::vector<std::size_t> order;
  std::vector<std::size_t> windows;
  const auto is_new = [&](std::size_t position) {
    return std::ranges::count(order, position) + std::ranges::count(windows, position) == 0;
  };
  for (const Index& subscript : statement.target.subscripts) {
    std::vector<std::size_t> moving;
    for (std::size_t position = 0; position < statement.ranges.size(); ++position) {
      if (depends_on(subscript, statement.ranges[position].name) && is_new(position))
        moving.push_back(position);
    }
    if (moving.empty()) continue;
    if (moving.size() == 1) {
      order.insert(order.end(), windows.begin(), windows.end());
      windows.clear();
    }
    order.push_back(moving.front());
    windows.insert(windows.end(), moving.begin() + 1, moving.end());
  }
  order.insert(order.end(), windows.begin(), windows.end());
  for (std::size_t position = 0; position < statement.ranges.size(); ++position) {
    if (is_new(position)) order.push_back(position);
  }
  return order;
}

Block detached(Turn& turn, const Stmt& stmt, const Facts& facts) {
  Assign statement = *stmt.as<Assign>();
  const auto reads_target = [&](const Index& subscript) {
    return buffers_read(subscript).contains(statement.target.buffer);
  };
  Access slot;
  auto values = room_for_values(statement, facts, slot);
  if (!values || std::ranges::any_of(statement.target.subscripts, reads_target)) {
    return with_snapshot(turn, stmt, facts);
  }
  slot.buffer = values->buffer.name = turn.fresh(statement.name + ".new");
  const Assign compute{slot.buffer, statement.ranges, slot, std::nullopt, statement.value};
  statement.value = load(slot, values->buffer.type);
  const Location location = stmt.location();
  return {Stmt::make(*values, location), Stmt::make(compute, location),
          Stmt::make(statement, location)};
}

Definition::Definition(const Turn& turn)
    : declaration_(turn.temporary(0)),
      site_(find_definition(turn, declaration_)),
      scope_(declared_names(turn.program())) {
  const Block rest = site_.after();
  if (has_checked_use(uses_of(buffer().name, rest))) {
    turn.refuse("its subscripts are tested as they are used");
  }
  const Names sources = buffers_read(Block{site_.stmt()});
  std::optional<Stmt> changer;
  for (const Stmt& stmt : rest) {
    const bool changes = writes_any(stmt, sources);
    // An assignment reads before it writes, so it may be the last reader itself.
    if (!changer && changes && !stmt.as<Assign>()) changer = stmt;
    if (changer && reads_buffer(stmt, buffer().name)) {
      turn.refuse("{} changes what it is computed from", describe(*changer));
    }
    if (!changer && changes) changer = stmt;
  }
}

Block Definition::with_reads(
    const std::function<Expr(const Expr&, const Substitution&)>& replace) const {
  const ExprMap replace_read = [&](const Expr& expr) {
    const auto* use = expr.as<Load>();
    if (!use || use->access.buffer != buffer().name) return expr;
    Substitution indices;
    for (std::size_t dimension = 0; dimension < use->access.subscripts.size(); ++dimension) {
      indices[*statement().target.subscripts[dimension].as_variable()] =
          use->access.subscripts[dimension];
    }
    return replace(expr, indices);
  };
  Block block;
  for (const Stmt& stmt : site_.after()) {
    if (reads_buffer(stmt, buffer().name)) {
      append(block, unshadowed(rewrite({stmt}, replace_read), scope_));
    } else {
      block.push_back(stmt);
    }
  }
  return block;
}

}  // namespace dojo
