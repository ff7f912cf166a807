#include "core/ir/traverse.h"

#include <algorithm>

#include "core/ir/match.h"

namespace dojo {
namespace {

using IndexVisitor = std::function<void(const Index&)>;

void for_each_bound(const std::vector<Range>& ranges, const IndexVisitor& visit) {
  for (const Range& range : ranges) {
    visit(range.start);
    visit(range.stop);
  }
}

Range map_bounds(const Range& range, const IndexMap& on_index) {
  return {range.name, on_index(range.start), on_index(range.stop), range.step};
}

std::vector<Range> map_bounds(std::vector<Range> ranges, const IndexMap& on_index) {
  for (Range& range : ranges) {
    range = map_bounds(range, on_index);
  }
  return ranges;
}

Access map_subscripts(Access access, const IndexMap& on_index) {
  std::ranges::transform(access.subscripts, access.subscripts.begin(), on_index);
  return access;
}

Block map_each(const Block& block, const ExprMap& on_expr, const IndexMap& on_index) {
  Block mapped;
  for (const Stmt& stmt : block) {
    mapped.push_back(map_parts(stmt, on_expr, on_index));
  }
  return mapped;
}

}  // namespace

void for_each_child(const Expr& expr, const ExprVisitor& on_expr, const IndexVisitor& on_index) {
  if (const auto* value = expr.as<IndexValue>()) {
    on_index(value->index);
  } else if (const auto* read = expr.as<Load>()) {
    std::ranges::for_each(read->access.subscripts, on_index);
  } else if (const auto* conversion = expr.as<Cast>()) {
    on_expr(conversion->operand);
  } else if (const auto* apply = expr.as<Apply>()) {
    std::ranges::for_each(apply->operands, on_expr);
  } else if (const auto* reduction = expr.as<Reduce>()) {
    for_each_bound(reduction->ranges, on_index);
    on_expr(reduction->body);
  }
}

void for_each_part(const Stmt& stmt, const ExprVisitor& on_expr, const IndexVisitor& on_index) {
  for_each_stmt({stmt}, [&](const Stmt& inner) {
    match(
        inner,
        [&](const Declare& declare) { std::ranges::for_each(declare.buffer.shape, on_index); },
        [&](const Assign& assign) {
          for_each_bound(assign.ranges, on_index);
          std::ranges::for_each(assign.target.subscripts, on_index);
          on_expr(assign.value);
        },
        [&](const Loop& loop) { for_each_bound({loop.range}, on_index); },
        [&](const If& branch) { on_expr(branch.condition); },
        [&](const Prefetch& hint) { std::ranges::for_each(hint.access.subscripts, on_index); },
        [](const Raise&) {});
  });
}

void for_each_expr(const Expr& expr, const ExprVisitor& visit) {
  visit(expr);
  for_each_child(
      expr, [&](const Expr& child) { for_each_expr(child, visit); },
      [&](const Index& index) { for_each_expr(index, visit); });
}

void for_each_expr(const Index& index, const ExprVisitor& visit) {
  for_each_atom(index, [&](const Atom& atom) {
    if (atom->kind == AtomKind::Data) for_each_expr(*atom->data, visit);
  });
}

void for_each_expr(const Stmt& stmt, const ExprVisitor& visit) {
  for_each_part(
      stmt, [&](const Expr& expr) { for_each_expr(expr, visit); },
      [&](const Index& index) { for_each_expr(index, visit); });
}

bool any_expr(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  bool found = false;
  for_each_expr(expr, [&](const Expr& inner) { found = found || test(inner); });
  return found;
}

void for_each_stmt(const Block& block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    match(
        stmt, [](const Declare&) {}, [](const Assign&) {},
        [&](const Loop& loop) { for_each_stmt(loop.body, visit); },
        [&](const If& branch) {
          for_each_stmt(branch.then_block, visit);
          for_each_stmt(branch.else_block, visit);
        },
        [](const Prefetch&) {}, [](const Raise&) {});
  }
}

bool any_stmt(const Block& block, const std::function<bool(const Stmt&)>& test) {
  bool found = false;
  for_each_stmt(block, [&](const Stmt& stmt) { found = found || test(stmt); });
  return found;
}

bool has_reduction(const Expr& expr) {
  return any_expr(expr, [](const Expr& part) { return part.as<Reduce>() != nullptr; });
}

bool holds_array_code(const Block& block) {
  bool found = any_stmt(block, [](const Stmt& stmt) {
    return stmt.as<Assign>() && !stmt.as<Assign>()->ranges.empty();
  });
  for (const Stmt& stmt : block) {
    for_each_expr(stmt, [&](const Expr& expr) { found = found || expr.as<Reduce>(); });
  }
  return found;
}

Expr map_children(const Expr& expr, const ExprMap& on_expr, const IndexMap& on_index) {
  if (const auto* value = expr.as<IndexValue>()) return index_value(on_index(value->index));
  if (const auto* read = expr.as<Load>()) {
    return load(map_subscripts(read->access, on_index), read->stored);
  }
  if (const auto* conversion = expr.as<Cast>()) {
    return cast(conversion->to, on_expr(conversion->operand));
  }
  if (const auto* apply = expr.as<Apply>()) {
    std::vector<Expr> operands = apply->operands;
    for (Expr& operand : operands) {
      operand = on_expr(operand);
    }
    return operate(apply->op, std::move(operands));
  }
  if (const auto* reduction = expr.as<Reduce>()) {
    std::vector<Range> ranges = map_bounds(reduction->ranges, on_index);
    return reduce(reduction->reduction, std::move(ranges), on_expr(reduction->body));
  }
  return expr;
}

Stmt map_parts(const Stmt& stmt, const ExprMap& on_expr, const IndexMap& on_index) {
  const Location location = stmt.location();
  return match(
      stmt,
      [&](const Declare& declare) {
        Buffer buffer = declare.buffer;
        std::ranges::transform(buffer.shape, buffer.shape.begin(), on_index);
        return Stmt::make(Declare{buffer}, location);
      },
      [&](const Assign& assign) {
        Assign mapped = assign;
        mapped.ranges = map_bounds(assign.ranges, on_index);
        mapped.target = map_subscripts(assign.target, on_index);
        mapped.value = on_expr(assign.value);
        return Stmt::make(std::move(mapped), location);
      },
      [&](const Loop& loop) {
        return Stmt::make(Loop{map_bounds(loop.range, on_index), loop.marks,
                               map_each(loop.body, on_expr, on_index)},
                          location);
      },
      [&](const If& branch) {
        return Stmt::make(
            If{on_expr(branch.condition), map_each(branch.then_block, on_expr, on_index),
               map_each(branch.else_block, on_expr, on_index)},
            location);
      },
      [&](const Prefetch& hint) {
        return Stmt::make(Prefetch{map_subscripts(hint.access, on_index)}, location);
      },
      [&](const Raise&) { return stmt; });
}

Stmt map_blocks(const Stmt& stmt, const std::function<Block(const Block&)>& on_block) {
  return match(
      stmt, [&](const Declare&) { return stmt; }, [&](const Assign&) { return stmt; },
      [&](const Loop& loop) {
        return Stmt::make(Loop{loop.range, loop.marks, on_block(loop.body)}, stmt.location());
      },
      [&](const If& branch) {
        return Stmt::make(
            If{branch.condition, on_block(branch.then_block), on_block(branch.else_block)},
            stmt.location());
      },
      [&](const Prefetch&) { return stmt; }, [&](const Raise&) { return stmt; });
}

Expr rewrite(const Expr& expr, const ExprMap& replace) {
  return replace(map_children(
      expr, [&](const Expr& child) { return rewrite(child, replace); },
      [&](const Index& index) { return rewrite(index, replace); }));
}

Index map_data(const Index& index, const ExprMap& on_data) {
  if (!reads_data(index)) return index;
  return map_atoms(index, [&](const Atom& atom) {
    if (atom->kind == AtomKind::Variable) return Index(atom);
    if (atom->kind == AtomKind::Data) return to_index(on_data(*atom->data));
    return map_operands(atom, [&](const Index& operand) { return map_data(operand, on_data); });
  });
}

Index rewrite(const Index& index, const ExprMap& replace) {
  return map_data(index, [&](const Expr& data) { return rewrite(data, replace); });
}

Block rewrite(const Block& block, const ExprMap& replace) {
  return map_each(
      block, [&](const Expr& expr) { return rewrite(expr, replace); },
      [&](const Index& index) { return rewrite(index, replace); });
}

Block rewrite_stmts(const Block& block, const std::function<Block(const Stmt&)>& replace) {
  Block result;
  for (const Stmt& stmt : block) {
    append(result, replace(map_blocks(
                       stmt, [&](const Block& inner) { return rewrite_stmts(inner, replace); })));
  }
  return result;
}

Block rewrite_accesses(const Block& block, const std::string& buffer, const AccessMap& replace) {
  const Block loads_done = rewrite(block, [&](const Expr& expr) {
    const auto* read = expr.as<Load>();
    return read && read->access.buffer == buffer ? load(replace(read->access), read->stored) : expr;
  });
  return rewrite_stmts(loads_done, [&](const Stmt& stmt) -> Block {
    if (const auto* assign = stmt.as<Assign>(); assign && assign->target.buffer == buffer) {
      Assign changed = *assign;
      changed.target = replace(assign->target);
      return {Stmt::make(std::move(changed), stmt.location())};
    }
    if (const auto* hint = stmt.as<Prefetch>(); hint && hint->access.buffer == buffer) {
      return {Stmt::make(Prefetch{replace(hint->access)}, stmt.location())};
    }
    return {stmt};
  });
}

void append(Block& block, const Block& more) {
  block.insert(block.end(), more.begin(), more.end());
}

}  // namespace dojo
