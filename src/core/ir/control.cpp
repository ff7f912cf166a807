#include "core/ir/control.h"

#include <algorithm>

#include "core/ir/traverse.h"

namespace dojo {
namespace {

/// As an index it counts as data, so no estimate and no table takes it for a real length.
const Expr& endless_count() {
  static const Expr kCount =
      operate(Op::ShiftLeft, {integer_constant(2, Type::I64), integer_constant(60, Type::I64)});
  return kCount;
}

bool is_while(const Stmt& stmt) { return stmt.as<Loop>() && as_while(*stmt.as<Loop>()); }

}  // namespace

Loop while_loop(const std::string& name, const Expr& condition, Block body) {
  return {{name, 0, to_index(endless_count())}, {}, {Stmt::make(If{condition, std::move(body)})}};
}

bool is_endless(const Range& range) {
  const Atom* stop = range.stop.as_atom();
  return stop != nullptr && (*stop)->kind == AtomKind::Data && *(*stop)->data == endless_count() &&
         range.start == 0 && range.step == 1;
}

const If* as_while(const Loop& loop) {
  if (!is_endless(loop.range) || loop.body.size() != 1) return nullptr;
  const auto* step = loop.body.front().as<If>();
  const bool stays_false =
      step != nullptr && step->else_block.empty() && !depends_on(step->condition, loop.range.name);
  return stays_false ? step : nullptr;
}

bool has_while(const Block& block) { return any_stmt(block, is_while); }

bool has_broken_while(const Block& block) {
  int unexplained = 0;
  for (const Stmt& stmt : block) {
    for_each_expr(stmt, [&](const Expr& expr) { unexplained += expr == endless_count() ? 1 : 0; });
  }
  for_each_stmt(block, [&](const Stmt& stmt) { unexplained -= is_while(stmt) ? 1 : 0; });
  return unexplained > 0;
}

bool has_raise(const Block& block) {
  return any_stmt(block, [](const Stmt& stmt) { return stmt.as<Raise>() != nullptr; });
}

std::vector<std::string> raised_messages(const Block& block) {
  std::vector<std::string> messages;
  for_each_stmt(block, [&](const Stmt& stmt) {
    const auto* raise = stmt.as<Raise>();
    if (raise && std::ranges::count(messages, raise->message) == 0)
      messages.push_back(raise->message);
  });
  return messages;
}

}  // namespace dojo
