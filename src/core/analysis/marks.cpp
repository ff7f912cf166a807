#include "core/analysis/marks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <utility>

#include "core/analysis/lanes.h"
#include "core/analysis/teams.h"
#include "core/analysis/tensorised.h"
#include "core/ir/control.h"
#include "core/ir/describe.h"
#include "core/ir/match.h"

namespace dojo {
namespace {

/// The marked loops around a place.
struct Enclosing {
  std::string_view parallel;
  std::string_view vector;
  std::string_view in_step;
};

std::string purpose(const Loop& loop) {
  const std::string& name = loop.range.name;
  if (!loop.marks.unit.empty()) return "tensorise loop " + name;
  if (loop.marks.level != GpuLevel::None) return "bind loop " + name;
  if (loop.marks.parallel) return fmt::format("run loop {} in parallel", name);
  if (loop.marks.vector != 1) return "vectorise loop " + name;
  return (loop.marks.interleave != 1 ? "interleave loop " : "unroll loop ") + name;
}

Conflict malformed_binding(const Marks& marks) {
  if (marks.level == GpuLevel::Grid) {
    return marks == Marks{.level = GpuLevel::Grid} ? Conflict() : "a grid loop takes no other mark";
  }
  const int most = marks.level == GpuLevel::Warp ? kWarpThreads : kMostBlockThreads;
  if (marks.threads < 2 || marks.threads > most ||
      !std::has_single_bit(static_cast<unsigned>(marks.threads))) {
    return fmt::format("its threads must be a power of two from 2 to {}", most);
  }
  if (marks.parallel || marks.unroll > 1)
    return "a loop bound to threads is not parallel or unrolled";
  return std::nullopt;
}

Conflict malformed(const Loop& loop) {
  const Marks& marks = loop.marks;
  if (is_endless(loop.range)) return "it is a 'while' loop";
  if (marks.vector < 1 || marks.vector > kMostLanes) {
    return fmt::format("a vector has 1 to {} lanes", kMostLanes);
  }
  if (std::min(marks.interleave, marks.unroll) < 1 ||
      std::max(marks.interleave, marks.unroll) > kMostCopies) {
    return fmt::format("a body can be repeated 1 to {} times", kMostCopies);
  }
  const auto grouped = std::ranges::count_if(
      std::array{marks.vector, marks.interleave, marks.unroll}, [](int n) { return n > 1; });
  const bool is_bound = marks.level != GpuLevel::None;
  if (auto conflict = is_bound ? malformed_binding(marks) : std::nullopt) return conflict;
  if (grouped > 1 && !is_bound) return "a loop takes only one of vector, interleave and unroll";
  if ((grouped > 0 || is_bound) && loop.range.step != 1)
    return "its step is not 1; rebase it first";
  const Names in_bounds = buffers_read(loop.range);
  if (!in_bounds.empty() && intersects(in_bounds, buffers_written(loop.body))) {
    return "it writes an array that its bounds read";
  }
  return std::nullopt;
}

Conflict misplaced(const Loop& loop, const Enclosing& enclosing) {
  if (loop.marks.level != GpuLevel::None) return std::nullopt;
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
  Names scalars;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (!assign || !assign->target.subscripts.empty()) return;
    if (!private_buffers.contains(assign->target.buffer)) scalars.insert(assign->target.buffer);
  });
  for (const Use& use : uses_of_any(scalars, loop.body)) {
    const std::string& buffer = use.access.buffer;
    if (!use.writes) continue;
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

/// Threads meet only to join their partial results of a scalar.
Conflict thread_conflict(const Setting& setting, const Loop& loop) {
  const std::map<std::string, Reduction> reductions = carried_reductions(loop.body);
  const auto is_reduction = [&](const Use& a, const Use& b) {
    return reductions.contains(a.access.buffer) && commute(setting.program, a, b);
  };
  if (auto conflict = carried_conflict(setting, loop, is_reduction)) return conflict;
  if (auto conflict = writes_outer_scalar(setting.program, loop, true)) return conflict;
  const Names own = buffers_declared(loop.body);
  for (const Use& use : uses_of_any(buffers_written(loop.body), loop.body)) {
    const std::string& name = use.access.buffer;
    if (use.access.subscripts.empty() && !own.contains(name) && !reductions.contains(name)) {
      return fmt::format("it does more with {} than accumulate", name);
    }
  }
  return std::nullopt;
}

bool carries_nothing(const Marks& marks) {
  return !marks.binds_threads() &&
         (marks.parallel || marks.interleave > 1 || marks.level == GpuLevel::Grid);
}

/// The uses in a loop that is known to carry no conflict, which need not be set against each other
/// again. Those that read a subscript from data must be, as the data may now change in between.
std::vector<Use> settled_uses(const Loop* old) {
  if (!old || !carries_nothing(old->marks)) return {};
  Names shared = buffers_written(old->body);
  for (const std::string& name : buffers_declared(old->body)) {
    shared.erase(name);
  }
  std::vector<Use> uses = uses_of_any(shared, old->body);
  std::erase_if(uses, [](const Use& use) {
    return !use.guards.empty() || std::ranges::any_of(use.access.subscripts, reads_data);
  });
  return uses;
}

Conflict iteration_conflict(const Setting& setting, const Loop& loop, const Loop* old) {
  if (loop.marks.binds_threads()) return thread_conflict(setting, loop);
  if (carries_nothing(loop.marks)) {
    const std::vector<Use> settled = settled_uses(old);
    const auto is_settled = [&](const Use& use) {
      return std::ranges::any_of(settled, [&](const Use& known) {
        return known.writes == use.writes && known.access == use.access &&
               known.ranges == use.ranges;
      });
    };
    const auto are_settled = [&](const Use& a, const Use& b) {
      return is_settled(a) && is_settled(b);
    };
    if (auto conflict = carried_conflict(setting, loop, are_settled)) return conflict;
  }
  if (loop.marks.parallel || loop.marks.level == GpuLevel::Grid) {
    if (auto conflict = writes_outer_scalar(setting.program, loop, false)) return conflict;
  }
  return loop.marks.vector > 1 ? vector_conflict(setting, loop) : std::nullopt;
}

/// Whether two blocks differ at most in their marks and prefetches, which no conflict depends on.
bool has_same_accesses(const Block& a, const Block& b) {
  const auto is_real = [](const Stmt& stmt) { return stmt.as<Prefetch>() == nullptr; };
  const auto is_alike = [](const Stmt& first, const Stmt& second) {
    if (&first.node() == &second.node()) return true;
    const auto* one = first.as<Loop>();
    const auto* other = second.as<Loop>();
    if (!one || !other) return first == second;
    return one->range == other->range && has_same_accesses(one->body, other->body);
  };
  return std::ranges::equal(a | std::views::filter(is_real), b | std::views::filter(is_real),
                            is_alike);
}

/// The first statement of its kind in the block that passes the test, or null.
template <class T, class Test>
const T* find_in(const Block& block, const Test& test) {
  for (const Stmt& stmt : block) {
    if (stmt.as<T>() && test(*stmt.as<T>())) return stmt.as<T>();
  }
  return nullptr;
}

/// Walks a program beside one whose marks hold, and proves again only what may have changed.
class MarkVerifier {
 public:
  explicit MarkVerifier(const Program& program) : program_(program) {}

  /// `verified` stood among the same ranges and conditions as `block` does.
  void verify(const Block& block, const Block& verified, const Enclosing& enclosing) {
    for (const Stmt& stmt : block) {
      match(
          stmt, [](const Declare&) {}, [](const Assign&) {},
          [&](const Loop&) { verify_loop(stmt, verified, enclosing); },
          [&](const If& branch) { verify_branch(branch, verified, enclosing); },
          [](const Prefetch&) {}, [](const Raise&) {});
    }
  }

 private:
  /// A loop, or else one side of a condition.
  struct Level {
    const Range* range = nullptr;
    const Expr* condition = nullptr;
    bool truth = true;
  };

  void verify_branch(const If& branch, const Block& verified, const Enclosing& enclosing) {
    const If* old =
        find_in<If>(verified, [&](const If& other) { return other.condition == branch.condition; });
    levels_.push_back({.condition = &branch.condition});
    verify(branch.then_block, old ? old->then_block : nothing_, enclosing);
    levels_.back().truth = false;
    verify(branch.else_block, old ? old->else_block : nothing_, enclosing);
    levels_.pop_back();
  }

  void verify_loop(const Stmt& stmt, const Block& verified, Enclosing enclosing) {
    const Loop& loop = *stmt.as<Loop>();
    const Loop* old =
        find_in<Loop>(verified, [&](const Loop& other) { return other.range == loop.range; });
    if (const Conflict conflict = mark_conflict(loop, old, enclosing)) {
      fail_at(stmt.location(), "cannot {}: {}", purpose(loop), *conflict);
    }
    if (loop.marks.parallel) enclosing.parallel = loop.range.name;
    // A CPU runs a bound loop as a plain one.
    if (loop.marks.level == GpuLevel::None) {
      if (loop.marks.vector > 1) enclosing.vector = loop.range.name;
      if (loop.marks.vector > 1 || loop.marks.interleave > 1) enclosing.in_step = loop.range.name;
    }
    levels_.push_back({.range = &loop.range});
    verify(loop.body, old ? old->body : nothing_, enclosing);
    levels_.pop_back();
  }

  Conflict mark_conflict(const Loop& loop, const Loop* old, const Enclosing& enclosing) const {
    if (loop.marks == Marks{}) return std::nullopt;
    const bool jams_copies =
        loop.marks.interleave > 1 || (loop.marks.binds_threads() && loop.marks.vector > 1);
    if (jams_copies && has_while(loop.body))
      return "its 'while' loop takes another number of steps in each iteration";
    if (old && old->marks == loop.marks && has_same_accesses(old->body, loop.body)) {
      return misplaced(loop, enclosing);
    }
    if (!loop.marks.unit.empty()) return unit_conflict(loop, program_);
    if (auto conflict = malformed(loop)) return conflict;
    if (auto conflict = misplaced(loop, enclosing)) return conflict;
    if (loop.marks == Marks{.unroll = loop.marks.unroll}) return std::nullopt;
    return iteration_conflict({program_, facts()}, loop, old);
  }

  Facts facts() const {
    Facts known(program_);
    std::vector<Range> loops;
    for (const Level& level : levels_) {
      if (level.range) {
        loops.push_back(*level.range);
      } else {
        known = known.inside(std::exchange(loops, {})).given(*level.condition, level.truth);
      }
    }
    return known.inside(loops);
  }

  const Program& program_;
  const Block nothing_;
  std::vector<Level> levels_;
};

}  // namespace

bool has_marks(const Block& block) {
  return any_stmt(block, [](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    return loop && loop->marks != Marks{.unit = loop->marks.unit};
  });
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
  MarkVerifier(program).verify(program.body, verified.body, {});
  verify_teams(program);
}

}  // namespace dojo
