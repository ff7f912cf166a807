// Which variables and buffers code mentions, and substitution for variables.
#include <algorithm>

#include "core/ir/match.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

void add_free_variables(const Expr& expr, Names& names) {
  Names found;
  for_each_child(
      expr, [&](const Expr& child) { add_free_variables(child, found); },
      [&](const Index& index) { found.merge(variables_of(index)); });
  if (const auto* reduction = expr.as<Reduce>()) {
    for (const Range& range : reduction->ranges) {
      found.erase(range.name);
    }
  }
  names.merge(found);
}

Expr substitute_in_reduction(const Reduce& reduction, Substitution values) {
  Names incoming;
  for (const auto& [name, value] : values) {
    incoming.merge(variables_of(value));
  }
  Names taken = incoming;
  taken.merge(variables_of(reduction.body));
  for (const Range& range : reduction.ranges) {
    taken.insert(range.name);
    taken.merge(variables_of(range.start));
    taken.merge(variables_of(range.stop));
  }
  std::vector<Range> ranges;
  for (const Range& range : reduction.ranges) {
    ranges.push_back(substitute(range, values));
    values.erase(range.name);
    if (!incoming.contains(range.name)) continue;
    ranges.back().name = claim_name(range.name, taken);
    values.emplace(range.name, Index::variable(ranges.back().name));
  }
  return reduce(reduction.reduction, std::move(ranges), substitute(reduction.body, values));
}

ExprVisitor buffer_collector(Names& names) {
  return [&names](const Expr& expr) {
    if (const auto* read = expr.as<Load>()) names.insert(read->access.buffer);
  };
}

Mentions find_mentions(const Stmt& stmt) {
  Mentions found;
  const ExprVisitor note = [&](const Expr& expr) {
    if (const auto* read = expr.as<Load>()) found.buffers_read.insert(read->access.buffer);
    if (const auto* reduction = expr.as<Reduce>())
      found.reduced_indices.merge(names_of(reduction->ranges));
  };
  match(
      stmt, [&](const Declare&) { for_each_expr(stmt, note); },
      [&](const Assign& assign) {
        for_each_expr(stmt, note);
        if (assign.accumulate) found.buffers_read.insert(assign.target.buffer);
      },
      [&](const Loop& loop) {
        for_each_expr(loop.range.start, note);
        for_each_expr(loop.range.stop, note);
      },
      [&](const If& branch) { for_each_expr(branch.condition, note); },
      [&](const Prefetch&) { for_each_expr(stmt, note); }, [](const Raise&) {});
  return found;
}

const Mentions& mentions_of(const Stmt& stmt) {
  return stmt.node().mentions.get([&] { return find_mentions(stmt); });
}

bool any_within(const Stmt& stmt, const auto& test) {
  const auto in_block = [&](const Block& block) { return any_stmt(block, test); };
  return test(stmt) ||
         match(
             stmt, [](const Declare&) { return false; }, [](const Assign&) { return false; },
             [&](const Loop& loop) { return in_block(loop.body); },
             [&](const If& branch) {
               return in_block(branch.then_block) || in_block(branch.else_block);
             },
             [](const Prefetch&) { return false; }, [](const Raise&) { return false; });
}

}  // namespace

bool reads_buffer(const Stmt& stmt, const std::string& buffer) {
  return any_within(
      stmt, [&](const Stmt& each) { return mentions_of(each).buffers_read.contains(buffer); });
}

bool writes_any(const Stmt& stmt, const Names& buffers) {
  return any_within(stmt, [&](const Stmt& each) {
    return each.as<Assign>() != nullptr && buffers.contains(each.as<Assign>()->target.buffer);
  });
}

std::string claim_name(const std::string& wanted, Names& taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number) {
    name = fmt::format("{}_{}", wanted, number);
  }
  return name;
}

Expr substitute(const Expr& expr, const Substitution& values) {
  if (const auto* reduction = expr.as<Reduce>()) return substitute_in_reduction(*reduction, values);
  return map_children(
      expr, [&](const Expr& child) { return substitute(child, values); },
      [&](const Index& index) { return substitute(index, values); });
}

Block substitute(const Block& block, const Substitution& values) {
  Block result;
  for (const Stmt& stmt : block) {
    result.push_back(map_parts(
        stmt, [&](const Expr& expr) { return substitute(expr, values); },
        [&](const Index& index) { return substitute(index, values); }));
  }
  return result;
}

Range substitute(const Range& range, const Substitution& values) {
  return {range.name, substitute(range.start, values), substitute(range.stop, values), range.step};
}

Access substitute(const Access& access, const Substitution& values) {
  Access result = access;
  for (Index& subscript : result.subscripts) {
    subscript = substitute(subscript, values);
  }
  return result;
}

Names variables_of(const Expr& expr) {
  Names names;
  add_free_variables(expr, names);
  return names;
}

bool depends_on(const Expr& expr, const std::string& variable) {
  if (expr.as<Reduce>()) return variables_of(expr).contains(variable);
  bool found = false;
  for_each_child(
      expr, [&](const Expr& child) { found = found || depends_on(child, variable); },
      [&](const Index& index) { found = found || depends_on(index, variable); });
  return found;
}

bool depends_on(const Stmt& stmt, const std::string& variable) {
  bool found = false;
  for_each_part(
      stmt, [&](const Expr& expr) { found = found || depends_on(expr, variable); },
      [&](const Index& index) { found = found || depends_on(index, variable); });
  return found;
}

bool depends_on(const Range& range, const std::string& variable) {
  return depends_on(range.start, variable) || depends_on(range.stop, variable);
}

bool depends_on(const Access& access, const std::string& variable) {
  return std::ranges::any_of(access.subscripts,
                             [&](const Index& index) { return depends_on(index, variable); });
}

Names buffers_read(const Expr& expr) {
  Names names;
  for_each_expr(expr, buffer_collector(names));
  return names;
}

Names buffers_read(const Index& index) {
  Names names;
  for_each_expr(index, buffer_collector(names));
  return names;
}

Names buffers_read(const Range& range) {
  Names names = buffers_read(range.start);
  names.merge(buffers_read(range.stop));
  return names;
}

Names buffers_read(const Block& block) {
  Names names;
  for_each_stmt(block, [&](const Stmt& stmt) {
    const Names& read = mentions_of(stmt).buffers_read;
    names.insert(read.begin(), read.end());
  });
  return names;
}

Names buffers_written(const Block& block) {
  Names names;
  for_each_stmt(block, [&](const Stmt& stmt) {
    match(
        stmt, [](const Declare&) {},
        [&](const Assign& assign) { names.insert(assign.target.buffer); }, [](const Loop&) {},
        [](const If&) {}, [](const Prefetch&) {}, [](const Raise&) {});
  });
  return names;
}

Names buffers_declared(const Block& block) {
  Names names;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) names.insert(declare->buffer.name);
  });
  return names;
}

Names buffers_mentioned(const Block& block) {
  Names names = buffers_read(block);
  names.merge(buffers_written(block));
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (const auto* hint = stmt.as<Prefetch>()) names.insert(hint->access.buffer);
  });
  return names;
}

Buffers buffers_of(const Program& program) {
  Buffers buffers;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role != Role::Size) buffers.emplace(parameter.buffer.name, parameter.buffer);
  }
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) {
      buffers.emplace(declare->buffer.name, declare->buffer);
    }
  });
  return buffers;
}

Names names_of(const Program& program) {
  Names names(program.sizes.begin(), program.sizes.end());
  for (const Parameter& parameter : program.parameters) {
    names.insert(parameter.buffer.name);
  }
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    if (const auto* declare = stmt.as<Declare>()) names.insert(declare->buffer.name);
    if (const auto* loop = stmt.as<Loop>()) names.insert(loop->range.name);
    if (const auto* assign = stmt.as<Assign>()) {
      names.insert(assign->name);
      for (const Range& range : assign->ranges) {
        names.insert(range.name);
      }
    }
    const Names& reduced = mentions_of(stmt).reduced_indices;
    names.insert(reduced.begin(), reduced.end());
  });
  return names;
}

Names names_of(const std::vector<Range>& ranges) {
  Names names;
  for (const Range& range : ranges) {
    names.insert(range.name);
  }
  return names;
}

bool intersects(const Names& a, const Names& b) {
  return std::ranges::any_of(a, [&](const std::string& name) { return b.contains(name); });
}

}  // namespace dojo
