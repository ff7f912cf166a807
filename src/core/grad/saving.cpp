#include "core/grad/saving.h"

#include <algorithm>

#include "core/ir/control.h"
#include "core/moves/site.h"

namespace dojo::grad {
namespace {

class NeedFinder {
 public:
  NeedFinder(const Adjoints& adjoints, const Draft& draft) : draft_(draft) {
    for (const auto& [name, adjoint] : adjoints) {
      needs_[name] = adjoint.reads;
    }
  }

  /// The backward pass runs these statements too, and needs what they read but for `provided`.
  void add_needs(const Block& block, const Names& provided = {}) {
    for (const Use& use : uses_in(block)) {
      const auto* assign = use.stmt.as<Assign>();
      if (use.writes || !assign || provided.contains(use.access.buffer)) continue;
      for (const Use& own : uses_of(use.access.buffer, {use.stmt})) {
        if (!own.writes && own.access == use.access) needs_[assign->name].push_back(own);
      }
    }
  }

  bool overwrites_a_need(const Site& site, const Facts& outside) const {
    const Assign& assign = *site.stmt().as<Assign>();
    const std::string& buffer = assign.target.buffer;
    std::vector<Range> ranges = assign.ranges;
    const auto write = [&] {
      return Block{statement(ranges, assign.target, zero(assign.value.type()))};
    };
    Block needs = needs_in({site.stmt()}, buffer);
    for (std::optional<Site> level = site; level; level = level->parent()) {
      const Setting setting = draft_.setting(facts_at(*level, outside));
      if (const auto* loop = level->stmt().as<Loop>()) {
        if (backward_conflict(setting, loop->range, write(), needs_in(loop->body, buffer)))
          return true;
        ranges.insert(ranges.begin(), loop->range);
      }
      append(needs, needs_in(level->before(), buffer));
      if (!needs.empty() && order_conflict(setting, std::exchange(needs, {}), write())) return true;
      if (buffers_declared(level->before()).contains(buffer)) break;
    }
    return false;
  }

 private:
  static Facts facts_at(const Site& site, const Facts& outside) {
    const auto parent = site.parent();
    if (!parent) return outside;
    const Facts facts = facts_at(*parent, outside);
    return parent->stmt().as<Loop>() ? facts.inside(parent->stmt().as<Loop>()->range) : facts;
  }

  /// Statements that read what the block's backward pass needs of one buffer, and nothing else.
  Block needs_in(const Block& block, const std::string& buffer) const {
    Block result;
    const auto add = [&](const std::vector<Use>& uses) {
      for (const Use& use : uses) {
        if (use.access.buffer != buffer) continue;
        Expr value = draft_.read(use.access);
        for (const Guard& guard : use.guards) {
          if (buffers_read(guard.condition).empty()) value = guarded(guard, value);
        }
        result.push_back(statement(use.ranges, {"%need"}, value));
      }
    };
    for (const Stmt& stmt : block) {
      if (const auto* assign = stmt.as<Assign>(); assign && needs_.contains(assign->name)) {
        add(needs_.at(assign->name));
      } else if (const auto* loop = stmt.as<Loop>()) {
        add(uses_in({Stmt::make(Loop{loop->range})}));
        const Block inner = needs_in(loop->body, buffer);
        if (!inner.empty()) append(result, nest({loop->range}, inner, {}));
      } else if (const auto* branch = stmt.as<If>()) {
        add(uses_in({Stmt::make(If{branch->condition})}));
        append(result, needs_in(branch->then_block, buffer));
        append(result, needs_in(branch->else_block, buffer));
      }
    }
    return result;
  }

  const Draft& draft_;
  std::map<std::string, std::vector<Use>> needs_;
};

}  // namespace

Names assignments_to_undo(const Block& body, const Adjoints& adjoints, const Recipes& recipes,
                          const Plan& plan, const Facts& facts, const Draft& draft) {
  NeedFinder finder(adjoints, draft);
  for (const std::string& temporary : plan.remade) {
    finder.add_needs({recipes.at(temporary).definition});
  }
  for (const auto& [name, strides] : plan.checkpoints) {
    const Block loop{find_loop(body, name)->stmt()};
    finder.add_needs(loop, buffers_written(loop));
  }
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.as<Loop>() && as_while(*stmt.as<Loop>()))
      finder.add_needs({stmt}, buffers_written({stmt}));
  });
  Names undone;
  // To undo an assignment takes whatever its subscripts and bounds read.
  for (bool has_new_needs = true; std::exchange(has_new_needs, false);) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      const auto* assign = stmt.as<Assign>();
      if (!assign || undone.contains(assign->name) ||
          !finder.overwrites_a_need(*find_assign(body, assign->name), facts))
        return;
      undone.insert(assign->name);
      const Stmt undoing = Stmt::make(Assign{assign->name, assign->ranges, assign->target,
                                             std::nullopt, zero(assign->value.type())});
      const Names reads = buffers_read(Block{undoing});
      if (reads.contains(assign->target.buffer)) {
        fail_at(stmt.location(),
                "cannot differentiate: {} picks which of its own elements to overwrite",
                assign->target.buffer);
      }
      finder.add_needs({undoing});
      has_new_needs = has_new_needs || !reads.empty();
    });
  }
  return undone;
}

}  // namespace dojo::grad
