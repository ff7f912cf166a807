#include "analysis/lanes.h"

#include <set>

#include "ir/traverse.h"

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

}  // namespace dojo
