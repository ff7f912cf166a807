#include "core/ir/describe.h"

#include "core/ir/print.h"

namespace dojo {

std::string describe(const Stmt& stmt) {
  if (const auto* assign = stmt.as<Assign>()) return "statement " + assign->name;
  if (const auto* loop = stmt.as<Loop>()) return "loop " + loop->range.name;
  if (const auto* declare = stmt.as<Declare>()) return "the declaration of " + declare->buffer.name;
  if (const auto* branch = stmt.as<If>()) return "the test " + to_text(branch->condition);
  return "the prefetch of " + stmt.as<Prefetch>()->access.buffer;
}

std::string source_line(const Program& program, Location location) {
  return location.line == 0 ? "" : fmt::format(" ({}:{})", program.file, location.line);
}

}  // namespace dojo
