#include "core/analysis/lanes.h"

#include <set>

#include "core/analysis/uses.h"

namespace dojo {

int lane_bytes(const Block& block) {
  std::set<Type> types;
  for_each_stmt(block, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (!assign) return;
    types.insert(assign->value.type());
    for_each_expr(assign->value, [&](const Expr& expr) {
      if (expr.as<Load>()) types.insert(expr.type());
    });
  });
  const bool is_wide = types.contains(Type::F64) || types.contains(Type::I64);
  return is_wide && !types.contains(Type::F32) ? 8 : 4;
}

std::map<std::string, Reduction> carried_reductions(const Block& body) {
  std::map<std::string, Reduction> reductions;
  Names others = buffers_declared(body);
  for (const Use& use : uses_in(body)) {
    const std::string& name = use.access.buffer;
    if (!use.accumulate || !use.access.subscripts.empty() ||
        reductions.emplace(name, *use.accumulate).first->second != use.accumulate) {
      others.insert(name);
    }
  }
  std::erase_if(reductions, [&](const auto& entry) { return others.contains(entry.first); });
  return reductions;
}

}  // namespace dojo
