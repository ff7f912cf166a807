#include "frontend/notation/statements.h"

#include <algorithm>

#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "frontend/notation/assignments.h"
#include "frontend/notation/calls.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/limits.h"
#include "frontend/notation/ranges.h"

namespace dojo::notation {
namespace {

Block read_block(Context& context, const Statements& statements) {
  const Scope::Nested nested(context.scope);
  Block block;
  read_statements(context, statements, block);
  return block;
}

Loop read_loop(Context& context, const ForBlock& syntax) {
  Range range = read_range(context, syntax.binder);
  const Scope::Nested nested(context.scope);
  range.name = context.scope.claim_unique(syntax.binder.name);
  context.scope.bind(syntax.binder.name, {syntax.binder.location, IndexName{range.name}});
  context.loops.push_back(range);
  Block body = read_block(context, syntax.body);
  context.loops.pop_back();
  return {std::move(range), syntax.marks, std::move(body)};
}

If read_if(Context& context, const IfBlock& syntax) {
  return {truth_of(read_value(context, *syntax.condition)), read_block(context, syntax.then_block),
          read_block(context, syntax.else_block)};
}

void read_prefetch(Context& context, const Node& element, Location location, Block& out) {
  const Access access = read_access(context, element);
  const bool reads = std::ranges::any_of(
      access.subscripts, [](const Index& subscript) { return !buffers_read(subscript).empty(); });
  if (!reads) {
    out.push_back(Stmt::make(Prefetch{access}, location));
  } else if (!context.is_inlining) {  // There the caller is the cause, and a hint can be dropped.
    fail_at(element.location, "the subscripts of a prefetch cannot read an array");
  }
}

void read_requirement(Context& context, const Node& condition, Location location) {
  const Expr requirement = truth_of(read_value(context, condition));
  const bool is_of_sizes = !any_expr(requirement, [](const Expr& part) {
    return part.as<Load>() != nullptr || part.as<Reduce>() != nullptr;
  });
  if (!is_of_sizes) fail_at(location, "a requirement may use only sizes");
  for (const Range& loop : context.loops) {
    if (!depends_on(requirement, loop.name)) continue;
    fail_at(location, "this requirement becomes '{}', which depends on a loop's index",
            to_text(requirement));
  }
  std::vector<Expr>& requirements = context.program.requirements;
  if (context.is_inlining) {
    const std::optional<bool> met = holds(requirement, {});
    if (met == false) fail_at(location, "this requirement is not met: {}", to_text(requirement));
    if (met.has_value() || std::ranges::count(requirements, requirement) != 0) return;
  }
  requirements.push_back(requirement);
}

void read_statement(Context& context, const Statement& statement, Block& out) {
  const Location location = statement.location;
  if (const auto* assignment = std::get_if<Assignment>(&statement.value)) {
    if (is_kernel_call(context, *assignment)) {
      inline_call(context, *assignment, out);
    } else {
      read_assignment(context, *assignment, location, out);
    }
  } else if (const auto* declaration = std::get_if<Declaration>(&statement.value)) {
    read_declaration(context, *declaration, out);
  } else if (const auto* loop = std::get_if<ForBlock>(&statement.value)) {
    out.push_back(Stmt::make(read_loop(context, *loop), location));
  } else if (const auto* branch = std::get_if<IfBlock>(&statement.value)) {
    out.push_back(Stmt::make(read_if(context, *branch), location));
  } else if (const auto* definition = std::get_if<SizeDefinition>(&statement.value)) {
    define_size(context, *definition);
  } else if (const auto* prefetch = std::get_if<PrefetchLine>(&statement.value)) {
    read_prefetch(context, *prefetch->element, location, out);
  } else {
    read_requirement(context, *std::get<RequireLine>(statement.value).condition, location);
  }
}

/// Nothing unless it is a `size` line in a loop, whose value is read from an array.
std::optional<Index> size_from_data(Context& context, const Statement& statement) {
  const auto* definition = std::get_if<SizeDefinition>(&statement.value);
  if (definition == nullptr || context.loops.empty()) return std::nullopt;
  std::optional<Index> value;
  at_location(statement.location,
              [&] { value = read_index(context, *definition->value, "a size"); });
  return reads_data(*value) ? value : std::nullopt;
}

/// The size becomes the index of a loop of one iteration. So the data is read once, and what
/// follows is proved as for any index.
Loop read_under_size(Context& context, const SizeDefinition& definition, const Index& value,
                     const Statements& rest) {
  const Range range{context.scope.claim_unique(definition.name), value, value + 1};
  context.scope.bind(definition.name, {definition.location, IndexName{range.name}});
  context.loops.push_back(range);
  Block body = read_block(context, rest);
  context.loops.pop_back();
  return {range, {}, std::move(body)};
}

}  // namespace

void read_statements(Context& context, const Statements& statements, Block& out) {
  ++context.depth;
  for (auto line = statements.begin(); line != statements.end(); ++line) {
    const Statement& statement = *line;
    if (context.depth > kMaxBlockDepth) {
      fail_at(statement.location, "blocks and calls nest deeper than the limit of {}",
              kMaxBlockDepth);
    }
    context.budget.count_statement(statement.location);
    if (const std::optional<Index> value = size_from_data(context, statement)) {
      const Loop once = read_under_size(context, std::get<SizeDefinition>(statement.value), *value,
                                        {line + 1, statements.end()});
      out.push_back(Stmt::make(once, statement.location));
      break;
    }
    at_location(statement.location, [&] { read_statement(context, statement, out); });
  }
  --context.depth;
}

void define_size(Context& context, const SizeDefinition& definition) {
  context.scope.bind(definition.name, {definition.location,
                                       SizeName{read_size(context, *definition.value, "a size")}});
}

}  // namespace dojo::notation
