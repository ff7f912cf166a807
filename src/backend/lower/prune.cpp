#include "backend/lower/prune.h"

#include <ranges>

namespace dojo::lowering {
namespace {

using code::Statement;
using code::Statements;
using code::Value;

void add_names(const Value& value, Names& names) {
  const auto add_all = [&](const std::vector<Value>& operands) {
    for (const Value& operand : operands) {
      add_names(operand, names);
    }
  };
  if (const auto* index = std::get_if<Index>(&value->value)) {
    names.merge(variables_of(*index));
  } else if (const auto* variable = std::get_if<code::Variable>(&value->value)) {
    names.insert(variable->name);
  } else if (const auto* address = std::get_if<code::Address>(&value->value)) {
    names.insert(address->buffer);
    names.merge(variables_of(address->offset));
  } else if (const auto* compute = std::get_if<code::Compute>(&value->value)) {
    add_all(compute->operands);
  } else if (const auto* convert = std::get_if<code::Convert>(&value->value)) {
    add_names(convert->operand, names);
  } else if (const auto* call = std::get_if<code::Call>(&value->value)) {
    add_all(call->operands);
  }
}

/// Adds to `live` what the statement needs, if it is needed itself.
bool mark(const Statement& statement, Names& live);

bool mark(const Statements& block, Names& live) {
  bool any = false;
  for (const Statement& statement : block | std::views::reverse) {
    any = mark(statement, live) || any;
  }
  return any;
}

bool mark(const Statement& statement, Names& live) {
  const auto mark_definition = [&](const auto& definition) {
    if (!live.contains(definition.name)) return false;
    add_names(definition.value, live);
    return true;
  };
  const auto& node = statement.value;
  if (const auto* let = std::get_if<code::Let>(&node)) return mark_definition(*let);
  if (const auto* set = std::get_if<code::Set>(&node)) return mark_definition(*set);
  if (const auto* allocate = std::get_if<code::Allocate>(&node))
    return live.contains(allocate->name);
  if (const auto* effect = std::get_if<code::Effect>(&node)) add_names(effect->call, live);
  if (const auto* branch = std::get_if<code::Branch>(&node)) {
    const bool then_is_live = mark(branch->then_block, live);
    if (!mark(branch->else_block, live) && !then_is_live) return false;
    add_names(branch->condition, live);
  }
  if (const auto* loop = std::get_if<code::For>(&node)) {
    if (!mark(loop->body, live)) return false;
    live.merge(variables_of(loop->range.start));
    live.merge(variables_of(loop->range.stop));
    if (loop->threading) add_names(loop->threading->worthwhile, live);
  }
  if (const auto* launch = std::get_if<code::Launch>(&node)) {
    if (!mark(launch->body, live)) return false;
    live.merge(variables_of(launch->blocks));
  }
  return true;
}

void sweep(Statements& block, Names& live) {
  std::erase_if(block, [&](const Statement& statement) { return !mark(statement, live); });
  for (Statement& statement : block) {
    if (auto* loop = std::get_if<code::For>(&statement.value)) sweep(loop->body, live);
    if (auto* launch = std::get_if<code::Launch>(&statement.value)) {
      sweep(launch->body, live);
      std::erase_if(launch->memory,
                    [&](const code::Allocate& array) { return !live.contains(array.name); });
    }
    if (auto* branch = std::get_if<code::Branch>(&statement.value)) {
      sweep(branch->then_block, live);
      sweep(branch->else_block, live);
    }
  }
}

}  // namespace

void prune(Statements& body) {
  Names live;
  std::size_t known = 0;
  do {
    known = live.size();
    mark(body, live);
  } while (live.size() > known);
  sweep(body, live);
}

}  // namespace dojo::lowering
