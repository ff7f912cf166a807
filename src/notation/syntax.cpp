#include "notation/syntax.h"

#include <algorithm>

namespace dojo::notation {
namespace {

void walk(const NodePtr& node, std::vector<std::string>& bound, const ReferenceVisitor& visit) {
  const std::size_t outer = bound.size();
  if (node->kind == NodeKind::Reference) visit(node, bound);
  for (const Binder& binder : node->binders) {
    for (const NodePtr& part : parts_of(binder)) {
      walk(part, bound, visit);
    }
    bound.push_back(binder.name);
  }
  for (const NodePtr& operand : node->operands) {
    walk(operand, bound, visit);
  }
  bound.resize(outer);
}

}  // namespace

bool is_bare_name(const Node& node) {
  return node.kind == NodeKind::Reference && node.operands.empty();
}

Nodes parts_of(const Binder& binder) {
  Nodes parts{binder.start, binder.stop, binder.step};
  std::erase(parts, nullptr);
  return parts;
}

void for_each_reference(const Nodes& roots, const ReferenceVisitor& visit) {
  std::vector<std::string> bound;
  for (const NodePtr& root : roots) {
    walk(root, bound, visit);
  }
}

Nodes free_names(const Nodes& roots) {
  Nodes names;
  Names seen;
  for_each_reference(roots, [&](const NodePtr& node, const std::vector<std::string>& bound) {
    if (!is_bare_name(*node) || std::ranges::count(bound, node->name) != 0) return;
    if (seen.insert(node->name).second) names.push_back(node);
  });
  return names;
}

}  // namespace dojo::notation
