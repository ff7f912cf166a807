#include "backend/lower/threading.h"

#include <algorithm>

#include "backend/lower/make.h"
#include "core/ir/traverse.h"

namespace dojo::lowering {
namespace {

// Work is counted in instructions, roughly.
/// Threads are worth waking for this many for each cycle that that takes.
constexpr double kWorthWaking = 4;
/// Beside an iteration this long, asking for the next one costs nothing.
constexpr std::int64_t kWorthAsking = 100'000;
constexpr std::int64_t kFunctionCall = 12;
constexpr std::int64_t kUnknownExtent = 16;
constexpr int kLanesPerInstruction = 16;

Index work_of(const Block& block, const Facts& facts, const Names& varying);

Index work_of(const Loop& loop, const Facts& facts, Names varying) {
  const Index extent = facts.upper_bound(loop.range.extent(), varying).value_or(kUnknownExtent);
  varying.insert(loop.range.name);
  const Index steps = ceil_div(extent, std::min(loop.marks.vector, kLanesPerInstruction));
  return steps * work_of(loop.body, facts.inside(loop.range), varying);
}

Index work_of(const Block& block, const Facts& facts, const Names& varying) {
  Index work;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<Loop>()) {
      work = work + work_of(*loop, facts, varying);
    } else if (const auto* branch = stmt.as<If>()) {
      work = work + work_of(branch->then_block, facts, varying) +
             work_of(branch->else_block, facts, varying);
    } else if (const auto* assign = stmt.as<Assign>()) {
      std::int64_t instructions = 1;
      for_each_expr(assign->value, [&](const Expr& expr) {
        const auto* apply = expr.as<Apply>();
        instructions += apply && apply->op >= Op::Exp ? kFunctionCall : 1;
      });
      work = work + instructions;
    }
  }
  return work;
}

/// Whether the range changes with the index by more than the last tile's being short.
bool is_irregular(const Range& range, const std::string& index) {
  const Index extent = range.stop - range.start;
  const auto cases = cases_of(extent);
  const auto is_constant = [](const Index& value) { return value.as_constant().has_value(); };
  const bool is_tile =
      cases && cases->kind == AtomKind::Min && std::ranges::any_of(cases->values, is_constant);
  const bool is_size_from_data = extent == 1 && reads_data(range.start);
  return is_size_from_data ? depends_on(range.start, index) : depends_on(extent, index) && !is_tile;
}

}  // namespace

code::Threading threading_of(const Loop& loop, const Facts& facts, const Costs& costs) {
  const bool irregular = any_stmt(loop.body, [&](const Stmt& stmt) {
    return stmt.as<Loop>() && is_irregular(stmt.as<Loop>()->range, loop.range.name);
  });
  try {
    const Index each = work_of(loop.body, facts.inside(loop.range), {loop.range.name});
    const code::Value total = code::index(work_of(loop, facts, {}));
    const auto least = static_cast<std::int64_t>(kWorthWaking * costs.waking_threads);
    return {code::compute(Op::GreaterEqual, {total, code::index(least)}),
            irregular || each.as_constant() >= kWorthAsking};
  } catch (const Error&) {
    return {code::make({Type::Bool}, Constant{.integer = 1}), irregular};  // Too much to count.
  }
}

}  // namespace dojo::lowering
