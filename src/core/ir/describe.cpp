#include "core/ir/describe.h"

#include "core/ir/match.h"
#include "core/ir/print.h"

namespace dojo {

std::string describe(const Stmt& stmt) {
  return match(
      stmt, [](const Declare& declare) { return "the declaration of " + declare.buffer.name; },
      [](const Assign& assign) { return "statement " + assign.name; },
      [](const Loop& loop) { return "loop " + loop.range.name; },
      [](const If& branch) { return "the test " + to_text(branch.condition); },
      [](const Prefetch& hint) { return "the prefetch of " + hint.access.buffer; },
      [](const Raise&) { return std::string("a 'raise'"); });
}

std::string source_line(const Program& program, Location location) {
  return location.line == 0 ? "" : fmt::format(" ({}:{})", program.file, location.line);
}

}  // namespace dojo
