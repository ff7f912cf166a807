#include "analysis/marks.h"

#include <algorithm>
#include <array>

#include "ir/describe.h"

namespace dojo {
namespace {

/// The marked loops around a place.
struct Enclosing {
  std::string parallel;
  std::string vector;
  std::string in_step;
};

std::string purpose(const Loop& loop) {
  const std::string& name = loop.range.name;
  if (loop.marks.parallel) return fmt::format("run loop {} in parallel", name);
  if (loop.marks.vector != 1) return "vectorise loop " + name;
  return (loop.marks.interleave != 1 ? "interleave loop " : "unroll loop ") + name;
}

Conflict malformed(const Loop& loop) {
  const Marks& marks = loop.marks;
  if (marks.vector < 1 || marks.vector > kMostLanes) {
    return fmt::format("a vector has 1 to {} lanes", kMostLanes);
  }
  if (std::min(marks.interleave, marks.unroll) < 1 ||
      std::max(marks.interleave, marks.unroll) > kMostCopies) {
    return fmt::format("a body can be repeated 1 to {} times", kMostCopies);
  }
  const auto grouped = std::ranges::count_if(
      std::array{marks.vector, marks.interleave, marks.unroll}, [](int n) { return n > 1; });
  if (grouped > 1) return "a loop takes only one of vector, interleave and unroll";
  if (grouped == 1 && loop.range.step != 1) return "its step is not 1; rebase it first";
  if (intersects(buffers_read(loop.range), buffers_written(loop.body))) {
    return "it writes an array that its bounds read";
  }
  return std::nullopt;
}

Conflict misplaced(const Loop& loop, const Enclosing& enclosing) {
  if (loop.marks.parallel && !enclosing.parallel.empty()) {
    return fmt::format("it is inside parallel loop {}", enclosing.parallel);
  }
  if (loop.marks.parallel && !enclosing.in_step.empty()) {
    return fmt::format("it is inside loop {}, whose iterations run in step", enclosing.in_step);
  }
  if (loop.marks.vector > 1 && !enclosing.vector.empty()) {
    return fmt::format("it is inside vector loop {}", enclosing.vector);
  }
  return std::nullopt;
}

/// A scalar lives in a register, which neither threads nor lanes can share, even by taking turns.
Conflict writes_outer_scalar(const Program& program, const Loop& loop, bool may_accumulate) {
  const Names private_buffers = buffers_declared(loop.body);
  for (const Use& use : uses_in(loop.body)) {
    const std::string& buffer = use.access.buffer;
    if (!use.writes || !use.access.subscripts.empty() || private_buffers.contains(buffer)) continue;
    if (may_accumulate && commute(program, use, use)) continue;
    return fmt::format("it writes {}, a scalar that its iterations share{}", buffer,
                       source_line(program, use.stmt.location()));
  }
  return std::nullopt;
}

Conflict lanes_diverge(const Loop& loop) {
  const Names private_buffers = buffers_declared(loop.body);
  Conflict conflict;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const auto* inner = stmt.as<Loop>();
    if (inner && (depends_on(inner->range, loop.range.name) ||
                  intersects(buffers_read(inner->range), private_buffers))) {
      conflict = fmt::format("the bounds of loop {} differ from lane to lane", inner->range.name);
    }
  });
  return conflict;
}

Conflict mark_conflict(const Setting& setting, const Loop& loop, const Enclosing& enclosing) {
  if (auto conflict = malformed(loop)) return conflict;
  if (auto conflict = misplaced(loop, enclosing)) return conflict;
  if (loop.marks.parallel || loop.marks.interleave > 1) {
    if (auto conflict = carried_conflict(setting, loop)) return conflict;
  }
  if (loop.marks.parallel) {
    if (auto conflict = writes_outer_scalar(setting.program, loop, false)) return conflict;
  }
  return loop.marks.vector > 1 ? vector_conflict(setting, loop) : std::nullopt;
}

void verify(const Setting& setting, const Stmt& stmt, Enclosing enclosing) {
  const auto verify_block = [&](const Block& block, const Facts& facts) {
    for (const Stmt& inner : block) {
      verify({setting.program, facts}, inner, enclosing);
    }
  };
  if (const auto* branch = stmt.as<If>()) {
    verify_block(branch->then_block, setting.facts.given(branch->condition));
    verify_block(branch->else_block, setting.facts.given(branch->condition, false));
  }
  const auto* loop = stmt.as<Loop>();
  if (!loop) return;
  if (loop->marks != Marks{}) {
    if (const Conflict conflict = mark_conflict(setting, *loop, enclosing)) {
      fail_at(stmt.location(), "cannot {}: {}", purpose(*loop), *conflict);
    }
  }
  if (loop->marks.parallel) enclosing.parallel = loop->range.name;
  if (loop->marks.vector > 1) enclosing.vector = loop->range.name;
  if (loop->marks.vector > 1 || loop->marks.interleave > 1) enclosing.in_step = loop->range.name;
  verify_block(loop->body, setting.facts.inside(loop->range));
}

}  // namespace

bool has_marks(const Block& block) {
  return any_stmt(
      block, [](const Stmt& stmt) { return stmt.as<Loop>() && stmt.as<Loop>()->marks != Marks{}; });
}

Conflict vector_conflict(const Setting& setting, const Loop& loop) {
  if (holds_array_code(loop.body))
    return "its array statements and reductions must be opened first";
  if (auto conflict = lanes_diverge(loop)) return conflict;
  const Names written = buffers_written(loop.body);
  const auto stays_put = [&](const Use& use) {
    const auto moves = [&](const Index& subscript) {
      return depends_on(subscript, loop.range.name) || intersects(buffers_read(subscript), written);
    };
    return std::ranges::none_of(use.access.subscripts, moves);
  };
  const auto is_reduction = [&](const Use& a, const Use& b) {
    return commute(setting.program, a, b) && stays_put(a) && stays_put(b);
  };
  if (auto conflict = carried_conflict(setting, loop, is_reduction)) return conflict;
  return writes_outer_scalar(setting.program, loop, true);
}

void verify_marks(const Program& program) { verify_changed_marks(program, {}); }

void verify_changed_marks(const Program& program, const Program& verified) {
  for (const Stmt& stmt : program.body) {
    const auto is_same = [&](const Stmt& known) { return &known.node() == &stmt.node(); };
    if (std::ranges::any_of(verified.body, is_same) || !has_marks({stmt})) continue;
    verify({program, Facts(program)}, stmt, {});
  }
}

}  // namespace dojo
