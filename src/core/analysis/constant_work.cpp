#include "core/analysis/constant_work.h"

#include <algorithm>

#include "core/ir/control.h"
#include "core/ir/traverse.h"

namespace dojo {
namespace {

Block statements_from(const Block& block, std::size_t first) {
  return {block.begin() + static_cast<std::ptrdiff_t>(first), block.end()};
}

/// Of the first `most` statements, those that use nothing but constants and their own temporaries.
ConstantWork leading_constant_work(const Program& program, std::size_t most,
                                   const Names& constants) {
  ConstantWork work{0, constants};
  Names declared;
  for (std::size_t position = 0; position < most; ++position) {
    const Stmt& stmt = program.body[position];
    if (!free_variables_of(stmt).empty()) break;
    if (const auto* declaration = stmt.as<Declare>()) {
      if (declaration->buffer.shape.empty()) break;
      declared.insert(declaration->buffer.name);
      continue;
    }
    if (has_raise({stmt})) break;
    Names usable = buffers_declared({stmt});
    usable.insert(declared.begin(), declared.end());
    if (!std::ranges::includes(usable, buffers_written({stmt}))) break;
    usable.insert(constants.begin(), constants.end());
    if (!std::ranges::includes(usable, buffers_mentioned({stmt}))) break;
    work.statements = position + 1;
    std::ranges::set_intersection(declared, buffers_written({stmt}),
                                  std::inserter(work.arrays, work.arrays.end()));
  }
  return work;
}

Block as_plain_loops(const Block& block) {
  return rewrite_stmts(block, [](const Stmt& stmt) -> Block {
    if (const auto* loop = stmt.as<Loop>()) return {Stmt::make(Loop{loop->range, {}, loop->body})};
    if (stmt.as<Prefetch>()) return {};
    if (!stmt.as<Assign>()) return {stmt};
    Assign plain = *stmt.as<Assign>();
    plain.stream = false;
    return {Stmt::make(plain)};
  });
}

}  // namespace

Names free_variables_of(const Stmt& stmt) {
  Names names;
  const auto add = [&](const auto& part) { names.merge(variables_of(part)); };
  for_each_part(stmt, add, add);
  std::erase_if(names, [&](const std::string& name) { return !depends_on(stmt, name); });
  for_each_stmt({stmt}, [&](const Stmt& inner) {
    if (const auto* loop = inner.as<Loop>()) names.erase(loop->range.name);
    if (!inner.as<Assign>()) return;
    for (const Range& range : inner.as<Assign>()->ranges) {
      names.erase(range.name);
    }
  });
  return names;
}

ConstantWork constant_work_of(const Program& program) {
  Names constants;
  for (const Parameter& parameter : program.parameters) {
    if (parameter.is_constant) constants.insert(parameter.buffer.name);
  }
  if (constants.empty()) return {};
  ConstantWork work = leading_constant_work(program, program.body.size(), constants);
  while (intersects(work.arrays, buffers_written(statements_from(program.body, work.statements)))) {
    work = leading_constant_work(program, work.statements - 1, constants);
  }
  return work;
}

Block run_time_statements(const Program& program) {
  return statements_from(program.body, constant_work_of(program).statements);
}

Stages stages_of(const Program& program) {
  const ConstantWork work = constant_work_of(program);
  Stages stages{{.name = program.name, .strict = program.strict}, program};
  if (work.statements == 0) return stages;
  const Block rest = statements_from(program.body, work.statements);
  const Names needed = buffers_mentioned(rest);
  stages.run.body.clear();
  for (std::size_t position = 0; position < work.statements; ++position) {
    const Stmt& stmt = program.body[position];
    const auto* declaration = stmt.as<Declare>();
    if (!declaration || !needed.contains(declaration->buffer.name)) {
      append(stages.prepare.body, as_plain_loops({stmt}));
    } else if (work.arrays.contains(declaration->buffer.name)) {
      stages.prepared.push_back(declaration->buffer);
    } else {
      stages.run.body.push_back(stmt);
    }
  }
  append(stages.run.body, rest);

  std::ranges::copy_if(program.parameters, std::back_inserter(stages.prepare.parameters),
                       &Parameter::is_constant);
  for (const Buffer& buffer : stages.prepared) {
    stages.prepare.parameters.push_back({buffer, Role::Result});
    stages.run.parameters.push_back({buffer, Role::Input});
  }
  return stages;
}

}  // namespace dojo
