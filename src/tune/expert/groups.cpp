#include "tune/expert/groups.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/moves/build.h"
#include "core/moves/turn.h"
#include "tune/expert/contraction.h"
#include "tune/expert/order.h"
#include "tune/expert/repairs.h"
#include "tune/expert/simplify.h"
#include "tune/expert/stage.h"

namespace dojo::expert {
namespace {

/// Every usual height of a register tile divides this.
constexpr int kRowsPerTile = 48;
/// Panels that are read this often may as well be packed again.
constexpr double kAmpleReuse = 512;
constexpr std::size_t kLargestGroup = 12;

/// One loop that a group could share: the index that stands for it in each stage.
using Axis = Words;

struct Group {
  std::vector<Stage> stages;
  std::vector<Axis> axes;
};

std::vector<Use> uses_by(const Stage& stage) { return uses_in({Stmt::make(stage.statement)}); }

enum class Link : std::uint8_t { Conflicts, None, Continues };

/// As the parts of a complex number are, which one pass should read or write together.
bool are_side_by_side(Access first, const Access& second) {
  if (first.subscripts.empty() || first.subscripts.back() != 0) return false;
  first.subscripts.back() = 1;
  return first == second;
}

/// Whether `index` subscripts, in `next`, just the dimensions that the axis does in the group:
/// always for what the group writes, and at least once in all.
Link link_of(const Group& group, const Axis& axis, const Stage& next, const std::string& index) {
  bool is_linked = false;
  const std::vector<Use> later_uses = uses_by(next);
  for (std::size_t member = 0; member < group.stages.size(); ++member) {
    for (const Use& earlier : uses_by(group.stages[member])) {
      const auto& subscripts = earlier.access.subscripts;
      const auto place = std::ranges::find(subscripts, Index::variable(axis[member]));
      for (const Use& later : later_uses) {
        if (later.access.buffer != earlier.access.buffer) continue;
        if (axis[member] == index && are_side_by_side(earlier.access, later.access)) {
          is_linked = true;
          continue;
        }
        const bool agrees =
            place != subscripts.end() &&
            later.access.subscripts[place - subscripts.begin()] == Index::variable(index);
        if (!agrees && (earlier.writes || later.writes)) return Link::Conflicts;
        is_linked = is_linked || agrees;
      }
    }
  }
  return is_linked ? Link::Continues : Link::None;
}

bool has_same_bounds(const Range& a, const Range& b) {
  return a.start == b.start && a.stop == b.stop && a.step == b.step;
}

/// Whether a stage can give up an index, or tiles of it, to a shared loop without losing speed.
/// One that is left with no loop at all has next to nothing to do.
bool can_share(const Stage& stage, const std::string& index, std::size_t shared,
               const Target& target) {
  const bool keeps_loops =
      stage.statement.ranges.size() > shared || has_reduction(stage.statement.value);
  if (keeps_loops && stage.vector_indices.contains(index)) return false;
  return !stage.reuse.contains(index) || stage.panel_bytes <= panel_budget(target) ||
         stage.reuse_after(index) >= kAmpleReuse;
}

void drop_costly_axes(Group& group, const Target& target) {
  for (std::size_t shared = 0; shared != group.axes.size();) {
    shared = group.axes.size();
    std::erase_if(group.axes, [&](const Axis& axis) {
      for (std::size_t member = 0; member < axis.size(); ++member) {
        if (!can_share(group.stages[member], axis[member], shared, target)) return true;
      }
      return false;
    });
  }
}

const Range& range_of(const Group& group, const Axis& axis) {
  return *std::ranges::find(group.stages.front().statement.ranges, axis.front(), &Range::name);
}

bool continues(const Group& group, const Axis& axis, const Group& next, const Axis& next_axis) {
  std::set<Link> links;
  for (std::size_t member = 0; member < next.stages.size(); ++member) {
    links.insert(link_of(group, axis, next.stages[member], next_axis[member]));
  }
  return has_same_bounds(range_of(group, axis), range_of(next, next_axis)) &&
         links.contains(Link::Continues) && !links.contains(Link::Conflicts);
}

/// The two groups as one, with the axes that are left.
Group joined(const Group& group, const Group& next, const Target& target) {
  Group result{group.stages};
  result.stages.insert(result.stages.end(), next.stages.begin(), next.stages.end());
  std::set<Axis> taken;
  for (Axis axis : group.axes) {
    for (const Axis& next_axis : next.axes) {
      if (continues(group, axis, next, next_axis) && taken.insert(next_axis).second) {
        axis.insert(axis.end(), next_axis.begin(), next_axis.end());
        result.axes.push_back(axis);
        break;
      }
    }
  }
  drop_costly_axes(result, target);
  return result;
}

Group group_of(const Stage& stage) {
  Group group{{stage}};
  for (const Range& range : stage.statement.ranges) {
    group.axes.push_back({range.name});
  }
  return group;
}

bool are_neighbours(const Program& program, const std::string& first, const std::string& second) {
  for (const Stmt& stmt : find_assign(program.body, first)->after()) {
    if (!stmt.as<Declare>()) return stmt.as<Assign>() && stmt.as<Assign>()->name == second;
  }
  return false;
}

class Fuser {
 public:
  Fuser(Player& player, Group group) : player_(player), group_(std::move(group)) {
    // Only the last shared loop may be tiled, and only if a contraction needs its rows together.
    const auto tiled =
        std::ranges::find_if(group_.axes, [&](const Axis& axis) { return rows_needed(axis) > 1; });
    tiles_last_axis_ = tiled != group_.axes.end();
    if (tiles_last_axis_) group_.axes.erase(tiled + 1, group_.axes.end());
  }

  void run() {
    std::vector<Words> shared;
    for (std::size_t member = 0; member < group_.stages.size(); ++member) {
      shared.push_back(open_with_shared_loops_first(member));
    }
    for (std::size_t level = 0; level < group_.axes.size(); ++level) {
      for (std::size_t member = 1; member < shared.size(); ++member) {
        player_.play(moves::fuse(shared.front()[level], shared[member][level]));
      }
    }
    if (tiles_last_axis_) fuse_rows_within_tile(shared);
    for (const Stage& stage : group_.stages) {
      player_.attempt(moves::shrink(stage.statement.target.buffer));
    }
  }

 private:
  /// How many iterations of a shared loop must go together for every panel to be reused enough.
  std::int64_t rows_needed(const Axis& axis) const {
    double rows = 1;
    for (std::size_t member = 0; member < axis.size(); ++member) {
      const Stage& stage = group_.stages[member];
      if (!stage.reuse.contains(axis[member])) continue;
      const double together = stage.rows_on_tiles.value_or(kRowsPerTile);
      rows = std::max(rows, std::ceil(together / stage.reuse_after(axis[member])));
    }
    return static_cast<std::int64_t>(rows);
  }

  std::int64_t rows_per_tile() const {
    const std::int64_t rows = rows_needed(group_.axes.back());
    const std::string key = "tile " + group_.stages.front().statement.name;
    return player_.choose_number(key, rows, {rows / 4, rows / 2, rows * 2, rows * 4});
  }

  /// Returns the shared loops, and after them the one within a tile.
  Words open_with_shared_loops_first(std::size_t member) {
    Stage stage = group_.stages[member];
    if (tiles_last_axis_) stage.blocking.reset();
    const Words loops = open_stage(player_, stage);
    const std::vector<Range>& ranges = stage.statement.ranges;
    Words shared;
    for (const Axis& axis : group_.axes) {
      shared.push_back(
          loops[std::ranges::find(ranges, axis[member], &Range::name) - ranges.begin()]);
    }
    reorder_loops(player_, loops, shared);
    if (tiles_last_axis_) {
      const Tiles parts = player_.play(moves::split(shared.back(), rows_per_tile()));
      shared.back() = parts.outer;
      shared.push_back(parts.inner);
    }
    return shared;
  }

  void fuse_rows_within_tile(const std::vector<Words>& shared) {
    std::optional<std::string> rows;
    for (std::size_t member = 0; member < shared.size(); ++member) {
      const std::string& loop = shared[member].back();
      if (!group_.stages[member].reuse.empty()) {
        rows.reset();
      } else if (!rows || !player_.attempt(moves::fuse(*rows, loop))) {
        rows = loop;
      }
    }
  }

  Player& player_;
  Group group_;
  bool tiles_last_axis_ = false;
};

void open_group(Player& player, const Group& group) {
  if (group.stages.size() > 1 && player.attempt_all([&] { Fuser(player, group).run(); })) return;
  for (const Stage& stage : group.stages) {
    open_stage(player, stage);
  }
}

/// Lets a reduction take its terms in the loop that has just computed them.
bool fuse_one_reduction(Player& player) {
  const Program program = player.program();
  return any_stmt(program.body, [&](const Stmt& stmt) {
    const auto* producer = stmt.as<Loop>();
    if (!producer || !Player::loops_in(producer->body).empty()) return false;
    const auto site = find_loop(program.body, producer->range.name);
    Words starts;
    for (const Stmt& next : site->after()) {
      const auto* start = next.as<Assign>();
      if (start && start->value.as<Constant>()) starts.push_back(start->name);
      if (next.as<Declare>() || (start && start->value.as<Constant>())) continue;
      const auto* consumer = next.as<Loop>();
      if (!consumer || starts.empty() || !Player::loops_in(consumer->body).empty() ||
          !intersects(buffers_written(producer->body), buffers_read(consumer->body))) {
        return false;
      }
      return player.attempt_all([&] {
        for (const std::string& name : starts) {
          player.play(moves::reorder(name, producer->range.name));
        }
        player.play(moves::fuse(producer->range.name, consumer->range.name));
      });
    }
    return false;
  });
}

/// Products that each write a part of one array pass nothing on, and each needs all its loops.
bool are_phases(const Assign& first, const Assign& second) {
  return first.target.buffer == second.target.buffer && has_reduction(first.value) &&
         has_reduction(second.value) && !reads_buffer(Stmt::make(second), second.target.buffer);
}

/// Joins the last group to the one before, if they can share at least `least_axes`.
void join_last_group(const Player& player, std::vector<Group>& groups, std::size_t least_axes) {
  if (groups.size() < 2) return;
  Group& earlier = groups[groups.size() - 2];
  const std::string& first = groups.back().stages.front().statement.name;
  if (earlier.stages.size() + groups.back().stages.size() > kLargestGroup ||
      !are_neighbours(player.program(), earlier.stages.back().statement.name, first)) {
    return;
  }
  if (are_phases(earlier.stages.back().statement, groups.back().stages.front().statement)) return;
  Group larger = joined(earlier, groups.back(), player.target());
  if (larger.axes.size() < least_axes || !player.choose_whether("group " + first, true, 1.3))
    return;
  earlier = std::move(larger);
  groups.pop_back();
}

/// It finds its array in cache anyway, and shared loops would only hinder the product before it.
bool is_small_repair(const Player& player, const std::string& name) {
  const Assign statement = player.assign(name);
  if (!reduces_only_to_repair(statement)) return false;
  const auto* attempt = statement.value.as<Apply>()->operands[2].as<Load>();
  if (!attempt) return false;
  const Buffer buffer = buffers_of(player.program()).at(attempt->access.buffer);
  return !player.has_guessed_shape(buffer) &&
         player.likely_bytes(buffer) <= panel_budget(player.target());
}

/// A group may start with a stage that has nothing to do with those before it, though its later
/// ones do. The two are joined if neither loses a shared loop.
std::vector<Group> join_whole_groups(const Player& player, const std::vector<Group>& apart) {
  std::vector<Group> groups;
  for (const Group& group : apart) {
    const std::size_t axes =
        std::max(group.axes.size(), groups.empty() ? 0 : groups.back().axes.size());
    groups.push_back(group);
    if (group.stages.size() > 1) join_last_group(player, groups, axes);
  }
  return groups;
}

}  // namespace

void open_in_groups(Player& player) {
  std::vector<Group> groups;
  for (const std::string& statement : array_statements(player.program())) {
    merge_contiguous_reductions(player, statement);
    groups.push_back(group_of(plan_stage(player, statement)));
    if (!is_small_repair(player, statement)) join_last_group(player, groups, 1);
  }
  for (const Group& group : join_whole_groups(player, groups)) {
    open_group(player, group);
  }
  player.attempt(moves::open());
  tighten_fused_loops(player);
}

void tighten_fused_loops(Player& player) {
  while (fuse_one_reduction(player)) {
  }
  for (const std::string& temporary : buffers_declared(player.program().body)) {
    if (!buffers_of(player.program()).at(temporary).shape.empty())
      player.attempt(moves::shrink(temporary));
  }
}

}  // namespace dojo::expert
