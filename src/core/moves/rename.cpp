#include "core/moves/rename.h"

#include "core/moves/build.h"

namespace dojo {
namespace {

Names indices_bound_in(const Block& block) {
  Names names;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const auto* statement = stmt.as<Assign>()) names.merge(names_of(statement->ranges));
  });
  for (const Stmt& stmt : block) {
    for_each_expr(stmt, [&](const Expr& expr) {
      if (const auto* reduction = expr.as<Reduce>()) names.merge(names_of(reduction->ranges));
    });
  }
  return names;
}

/// Changes the ranges, and returns the values of the old indices.
Substitution rename_ranges(std::vector<Range>& ranges, const Names& unwanted, Names& taken) {
  Substitution values;
  for (Range& range : ranges) {
    range = substitute(range, values);
    if (!unwanted.contains(range.name)) continue;
    const std::string old_name = std::exchange(range.name, claim_name(range.name, taken));
    values[old_name] = index_of(range);
  }
  return values;
}

}  // namespace

Block with_indices_renamed(const Block& block, const Names& unwanted, const Program& program) {
  if (!intersects(indices_bound_in(block), unwanted)) return block;
  Names taken = names_of(program);
  const Block renamed = rewrite(block, [&](const Expr& expr) {
    if (!expr.as<Reduce>()) return expr;
    Reduce reduction = *expr.as<Reduce>();
    const Substitution values = rename_ranges(reduction.ranges, unwanted, taken);
    return reduce(reduction.reduction, reduction.ranges, substitute(reduction.body, values));
  });
  return rewrite_stmts(renamed, [&](const Stmt& stmt) -> Block {
    if (!stmt.as<Assign>()) return {stmt};
    Assign statement = *stmt.as<Assign>();
    const Substitution values = rename_ranges(statement.ranges, unwanted, taken);
    statement.target = substitute(statement.target, values);
    statement.value = substitute(statement.value, values);
    return {Stmt::make(std::move(statement), stmt.location())};
  });
}

Block with_buffer_renamed(const Block& block, const std::string& from, const std::string& to) {
  return rewrite_accesses(block, from, [&](Access access) {
    access.buffer = to;
    return access;
  });
}

Block renamed_copy(Turn& turn, const Block& block, const std::string& suffix) {
  std::map<std::string, std::string> names;
  const auto renamed = [&](const std::string& name) {
    if (!names.contains(name)) names[name] = turn.fresh(name + suffix);
    return names.at(name);
  };
  Block copy = rewrite_stmts(block, [&](const Stmt& stmt) -> Block {
    if (const auto* original = stmt.as<Loop>()) {
      Loop loop = *original;
      loop.range.name = renamed(original->range.name);
      loop.body = substitute(loop.body, {{original->range.name, index_of(loop.range)}});
      return {Stmt::make(loop, stmt.location())};
    }
    if (const auto* original = stmt.as<Assign>()) {
      Assign statement = *original;
      statement.name = renamed(original->name);
      return {Stmt::make(statement, stmt.location())};
    }
    if (!stmt.as<Declare>()) return {stmt};
    Buffer buffer = stmt.as<Declare>()->buffer;
    buffer.name = renamed(buffer.name);
    return {declare(buffer, stmt.location())};
  });
  for (const std::string& buffer : buffers_declared(block)) {
    copy = with_buffer_renamed(copy, buffer, renamed(buffer));
  }
  return copy;
}

}  // namespace dojo
