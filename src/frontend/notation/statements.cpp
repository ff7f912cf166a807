#include "frontend/notation/statements.h"

#include <algorithm>

#include "core/ir/print.h"
#include "core/ir/traverse.h"
#include "frontend/notation/assignments.h"
#include "frontend/notation/calls.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/limits.h"
#include "frontend/notation/loops.h"
#include "frontend/notation/views.h"

namespace dojo::notation {
namespace {

/// The library keeps only the side that sizes and types decide on, which is less to compile.
void read_if(Context& context, const IfBlock& syntax, Location location, Block& out) {
  const Expr condition = truth_of(read_value(context, *syntax.condition));
  if (const auto known = context.library != nullptr ? holds(condition, {}) : std::nullopt) {
    const Scope::Nested nested(context.scope, /*is_spliced=*/true);
    read_statements(context, *known ? syntax.then_block : syntax.else_block, out);
    return;
  }
  out.push_back(Stmt::make(
      If{condition, read_block(context, syntax.then_block), read_block(context, syntax.else_block)},
      location));
}

void read_prefetch(Context& context, const Node& element, Location location, Block& out) {
  const View view = subscripted_view(context, element);
  const Access access = element_of(view, read_subscripts(context, element), element.location);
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
    read_for(context, *loop, location, out);
  } else if (const auto* steps = std::get_if<WhileBlock>(&statement.value)) {
    read_while(context, *steps, location, out);
  } else if (std::holds_alternative<BreakLine>(statement.value)) {
    read_break(context, location, out);
  } else if (const auto* raise = std::get_if<Raise>(&statement.value)) {
    out.push_back(Stmt::make(*raise, location));
  } else if (const auto* branch = std::get_if<IfBlock>(&statement.value)) {
    read_if(context, *branch, location, out);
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

}  // namespace

Block read_block(Context& context, const Statements& statements) {
  const Scope::Nested nested(context.scope);
  Block block;
  read_statements(context, statements, block);
  return block;
}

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
      // The size becomes the index of a loop of one iteration. So the data is read once, and what
      // follows is proved as for any index.
      const auto& size = std::get<SizeDefinition>(statement.value);
      const Loop once = read_loop(context, {"", *value, *value + 1}, size.name, size.location,
                                  {line + 1, statements.end()});
      out.push_back(Stmt::make(once, statement.location));
      break;
    }
    at_location(statement.location, [&] { read_statement(context, statement, out); });
    if (may_break(statement) && line + 1 != statements.end()) {
      const Block rest = read_block(context, {line + 1, statements.end()});
      out.push_back(
          Stmt::make(If{is_going(context, statement.location), rest}, statement.location));
      break;
    }
  }
  --context.depth;
}

void define_size(Context& context, const SizeDefinition& definition) {
  context.scope.bind(definition.name, {definition.location,
                                       SizeName{read_size(context, *definition.value, "a size")}});
}

}  // namespace dojo::notation
