#include "frontend/notation/syntax.h"

#include <algorithm>
#include <utility>

namespace dojo::notation {
namespace {

void walk(const NodePtr& node, Surroundings& around, const ReferenceVisitor& visit) {
  if (node->kind == NodeKind::Reference) visit(node, around);
  const bool was_in_range = std::exchange(around.is_in_range, true);
  for (const Binder& binder : node->binders) {
    for (const NodePtr& part : parts_of(binder)) {
      walk(part, around, visit);
    }
    around.bound_names.push_back(binder.name);
  }
  around.is_in_range = was_in_range;
  for (const NodePtr& operand : node->operands) {
    walk(operand, around, visit);
  }
  around.bound_names.resize(around.bound_names.size() - node->binders.size());
}

}  // namespace

bool Surroundings::binds(const std::string& name) const {
  return std::ranges::find(bound_names, name) != bound_names.end();
}

bool is_bare_name(const Node& node) {
  return node.kind == NodeKind::Reference && node.operands.empty();
}

bool may_break(const Statement& statement) {
  const auto* branch = std::get_if<IfBlock>(&statement.value);
  if (branch == nullptr) return std::holds_alternative<BreakLine>(statement.value);
  return std::ranges::any_of(branch->then_block, may_break) ||
         std::ranges::any_of(branch->else_block, may_break);
}

Nodes parts_of(const Binder& binder) {
  Nodes parts{binder.start, binder.stop, binder.step};
  std::erase(parts, nullptr);
  return parts;
}

void for_each_reference(const Nodes& roots, const ReferenceVisitor& visit) {
  Surroundings around;
  for (const NodePtr& root : roots) {
    walk(root, around, visit);
  }
}

Nodes free_names(const Nodes& roots) {
  Nodes names;
  Names seen;
  for_each_reference(roots, [&](const NodePtr& node, const Surroundings& around) {
    if (!is_bare_name(*node) || around.binds(node->name)) return;
    if (seen.insert(node->name).second) names.push_back(node);
  });
  return names;
}

}  // namespace dojo::notation
