#include "core/analysis/teams.h"

#include <algorithm>

#include "core/analysis/dependence.h"
#include "core/ir/control.h"
#include "core/ir/describe.h"
#include "core/ir/match.h"

namespace dojo {
namespace {

bool any_loop(const Block& block, const std::function<bool(const Marks&)>& test) {
  return any_stmt(
      block, [&](const Stmt& stmt) { return stmt.as<Loop>() && test(stmt.as<Loop>()->marks); });
}

/// What is around a place.
struct Surround {
  Facts facts;
  /// The indices of loops bound to threads, and the temporaries of their iterations.
  Names thread_indices;
  Names thread_buffers;
  std::int64_t threads = 1;
  /// Why the threads of a block may not all get here.
  Conflict divergence;
  /// Why no grid can be launched from here.
  Conflict device_only;
  /// The indices of the grid loops whose whole body this is.
  Names grid_indices;

  bool differs(const Names& variables, const Names& buffers) const {
    return intersects(variables, thread_indices) || intersects(buffers, thread_buffers);
  }
  bool differs(const Range& range) const {
    return differs(variables_of(range.start), {}) ||
           differs(variables_of(range.stop), buffers_read(range));
  }
};

class TeamVerifier {
 public:
  explicit TeamVerifier(const Program& program)
      : program_(program), joint_(joint_arrays(program.body)) {}

  void verify(const Block& block, Surround around) const {
    for (const Stmt& stmt : block) {
      if (const auto fill = as_joint_fill(stmt, joint_)) {
        if (const Conflict conflict = fill_conflict(stmt, *fill, around)) {
          fail_at(stmt.location(), "cannot share {}: {}",
                  fill->assignment.as<Assign>()->target.buffer, *conflict);
        }
        continue;
      }
      match(
          stmt,
          [&](const Declare& declaration) { declare(declaration.buffer, stmt.location(), around); },
          [](const Assign&) {},
          [&](const Loop& loop) { verify_loop(loop, stmt.location(), around); },
          [&](const If& branch) { verify_branch(branch, around); }, [](const Prefetch&) {},
          [](const Raise&) {});
    }
  }

 private:
  void declare(const Buffer& buffer, Location location, Surround& around) const {
    const auto is_fixed = [](const Index& length) { return length.as_constant().has_value(); };
    if (buffer.is_shared &&
        (buffer.shape.empty() || !std::ranges::all_of(buffer.shape, is_fixed))) {
      fail_at(location, "cannot share {}: it must be an array whose dimensions are numbers",
              buffer.name);
    }
    if (around.threads > 1 && !buffer.is_shared) around.thread_buffers.insert(buffer.name);
  }

  void verify_branch(const If& branch, const Surround& around) const {
    const Expr& condition = branch.condition;
    Surround inside = around;
    inside.grid_indices.clear();
    if (around.differs(variables_of(condition), buffers_read(condition))) {
      inside.divergence = "it is under a condition that differs from thread to thread";
    }
    if (!buffers_read(condition).empty() && !inside.device_only) {
      inside.device_only = "it is under a condition that reads data, which the host cannot";
    }
    inside.facts = around.facts.given(condition);
    verify(branch.then_block, inside);
    inside.facts = around.facts.given(condition, false);
    verify(branch.else_block, inside);
  }

  void verify_loop(const Loop& loop, Location location, const Surround& around) const {
    const std::string& name = loop.range.name;
    const Marks& marks = loop.marks;
    if (const Conflict conflict = binding_conflict(loop, around)) {
      fail_at(location, "cannot bind loop {}: {}", name, *conflict);
    }
    Surround inside = around;
    inside.facts = around.facts.inside(loop.range);
    inside.grid_indices.insert(name);
    if (marks.level != GpuLevel::Grid || loop.body.size() != 1) inside.grid_indices.clear();
    if (around.differs(loop.range)) {
      inside.divergence = fmt::format("the bounds of loop {} differ from thread to thread", name);
    }
    if (is_endless(loop.range))
      inside.divergence = fmt::format("it is inside 'while' loop {}", name);
    if (!buffers_read(loop.range).empty()) {
      inside.device_only =
          fmt::format("the bounds of loop {} read data, which the host cannot", name);
    }
    if (marks.level != GpuLevel::None) {
      inside.device_only =
          fmt::format("it is inside loop {}, and is not all of a grid's body", name);
    }
    if (marks.binds_threads()) {
      inside.thread_indices.insert(name);
      inside.threads *= marks.threads;
    } else if (marks.vector > 1 || marks.interleave > 1) {
      inside.divergence = fmt::format("it is inside loop {}, whose iterations run in step", name);
      inside.device_only = inside.divergence;
    }
    verify(loop.body, inside);
  }

  static Conflict binding_conflict(const Loop& loop, const Surround& around) {
    const Marks& marks = loop.marks;
    if (marks.level == GpuLevel::None) return std::nullopt;
    if (marks.level == GpuLevel::Grid) {
      if (!buffers_read(loop.range).empty()) return "its bounds read data, which the host cannot";
      const auto moves_it = [&](const std::string& outer) { return depends_on(loop.range, outer); };
      if (std::ranges::any_of(around.grid_indices, moves_it)) return "a grid must be a rectangle";
      return around.grid_indices.empty() ? around.device_only : std::nullopt;
    }
    if (around.threads * marks.threads > kMostBlockThreads) {
      return fmt::format("a block would have over {} threads", kMostBlockThreads);
    }
    if (marks.level == GpuLevel::Warp && has_bindings(loop.body)) {
      return "the lanes of a warp cannot be divided further";
    }
    return around.divergence;
  }

  Conflict fill_conflict(const Stmt& stmt, const JointFill& fill, const Surround& around) const {
    const Assign& assign = *fill.assignment.as<Assign>();
    if (around.divergence) return around.divergence;
    for (const std::string& index : around.thread_indices) {
      if (depends_on(stmt, index)) return fmt::format("what fills it depends on {}", index);
    }
    for (const std::string& buffer : buffers_read(Block{stmt})) {
      if (around.thread_buffers.contains(buffer) || buffer == assign.target.buffer) {
        return fmt::format("what fills it reads {}", buffer);
      }
    }
    Facts facts = around.facts;
    for (const Loop& loop : fill.loops) {
      const auto moves_it = [&](const Loop& outer) {
        return depends_on(loop.range, outer.range.name);
      };
      if (loop.range.step != 1 || std::ranges::any_of(fill.loops, moves_it) ||
          !facts.constant_upper_bound(loop.range.extent())) {
        return "the loops that fill it must be a rectangle of limited size, with steps of 1";
      }
      if (auto conflict = carried_conflict({program_, facts}, loop)) return conflict;
      facts = facts.inside(loop.range);
    }
    return std::nullopt;
  }

  const Program& program_;
  Names joint_;
};

}  // namespace

bool has_bindings(const Block& block) {
  return any_loop(block, [](const Marks& marks) { return marks.level != GpuLevel::None; });
}

bool has_grid_loop(const Block& block) {
  return any_loop(block, [](const Marks& marks) { return marks.level == GpuLevel::Grid; });
}

std::vector<std::string> unbound_nests(const Block& block) {
  const auto is_long = [](const Stmt& stmt) {
    constexpr std::int64_t kLongestShort = 256;
    return stmt.as<Loop>() && stmt.as<Loop>()->range.extent().as_constant().value_or(
                                  kLongestShort + 1) > kLongestShort;
  };
  std::vector<std::string> names;
  const auto add_from = [&](const Block& inner) {
    std::ranges::copy(unbound_nests(inner), std::back_inserter(names));
  };
  for (const Stmt& stmt : block) {
    const auto* loop = stmt.as<Loop>();
    if (const auto* branch = stmt.as<If>()) {
      add_from(branch->then_block);
      add_from(branch->else_block);
    } else if (loop && !has_bindings({stmt})) {
      if (any_stmt({stmt}, is_long)) names.push_back(loop->range.name);
    } else if (loop && loop->marks.level == GpuLevel::None) {
      add_from(loop->body);
    }
  }
  return names;
}

std::int64_t threads_needed(const Block& block) {
  std::int64_t most = 1;
  for (const Stmt& stmt : block) {
    if (const auto* loop = stmt.as<Loop>()) {
      most = std::max(most, loop->marks.threads * threads_needed(loop->body));
    } else if (const auto* branch = stmt.as<If>()) {
      most =
          std::max({most, threads_needed(branch->then_block), threads_needed(branch->else_block)});
    }
  }
  return most;
}

Names joint_arrays(const Block& block) {
  Names joint;
  for_each_stmt(block, [&](const Stmt& stmt) {
    if (!stmt.as<Loop>() || !stmt.as<Loop>()->marks.binds_threads()) return;
    for_each_stmt(stmt.as<Loop>()->body, [&](const Stmt& inner) {
      const auto* declaration = inner.as<Declare>();
      if (declaration && declaration->buffer.is_shared) joint.insert(declaration->buffer.name);
    });
  });
  return joint;
}

std::optional<JointFill> as_joint_fill(const Stmt& stmt, const Names& joint) {
  JointFill fill{{}, stmt};
  while (const auto* loop = fill.assignment.as<Loop>()) {
    if (joint.empty() || loop->body.size() != 1 || loop->marks.level != GpuLevel::None) {
      return std::nullopt;
    }
    fill.loops.push_back(*loop);
    fill.assignment = fill.loops.back().body.front();
  }
  const auto* assign = fill.assignment.as<Assign>();
  return assign && joint.contains(assign->target.buffer) ? std::optional(fill) : std::nullopt;
}

void verify_teams(const Program& program) {
  const auto is_shared = [](const Stmt& stmt) {
    return stmt.as<Declare>() && stmt.as<Declare>()->buffer.is_shared;
  };
  if (!has_bindings(program.body) && !any_stmt(program.body, is_shared)) return;
  TeamVerifier(program).verify(program.body, {Facts(program)});
}

}  // namespace dojo
