#include "core/grad/normalise.h"

#include <algorithm>
#include <ranges>

#include "core/grad/ruled_calls.h"
#include "core/ir/control.h"
#include "core/ir/match.h"

namespace dojo::grad {
namespace {

/// Gives the ranges steps of 1, and returns the old indices' values.
Substitution rebase(std::vector<Range>& ranges) {
  Substitution values;
  for (Range& range : ranges) {
    range = substitute(range, values);
    if (range.step == 1) continue;
    values[range.name] = value_at(range, index_of(range));
    range = {range.name, 0, range.extent()};
  }
  return values;
}

Expr with_unit_steps(const Expr& value) {
  return rewrite(value, [](const Expr& part) {
    const auto* reduction = part.as<Reduce>();
    if (!reduction || is_arg_reduction(reduction->reduction)) return part;
    std::vector<Range> ranges = reduction->ranges;
    const Substitution values = rebase(ranges);
    return values.empty()
               ? part
               : reduce(reduction->reduction, ranges, substitute(reduction->body, values));
  });
}

/// The slopes pass through `a += b` as they are, with no need to copy and clear them.
void recognise_sum(Assign& assign) {
  const auto* apply = assign.value.as<Apply>();
  if (!apply || (apply->op != Op::Add && apply->op != Op::Sub)) return;
  const auto* first = apply->operands[0].as<Load>();
  if (!first || first->access != assign.target) return;
  const Expr term = apply->operands[1];
  assign.value = apply->op == Op::Add ? term : operate(Op::Neg, {term});
  assign.accumulate = Reduction::Sum;
}

class Normaliser {
 public:
  Normaliser(Names active, Draft& draft) : active_(std::move(active)), draft_(draft) {}

  Block in_block(const Block& block, const Facts& facts) {
    Block result;
    for (const Stmt& stmt : block) {
      match(
          stmt,
          [&](const Declare& declaration) {
            Buffer buffer = declaration.buffer;
            buffer.is_shared = false;
            draft_.add(buffer);
            result.push_back(declare(buffer, stmt.location()));
          },
          [&](const Assign& assign) { add_assignment(assign, stmt.location(), facts, result); },
          [&](const Loop& loop) { add_loop(loop, stmt.location(), facts, result); },
          [&](const If& branch) {
            const Names active = ruled_call_of(stmt) ? std::exchange(active_, {}) : active_;
            add_branch(branch, stmt.location(), facts, result);
            active_ = active;
          },
          [](const Prefetch&) {}, [&](const Raise&) { result.push_back(stmt); });
    }
    return result;
  }

 private:
  void add(Assign assign, Location location, Block& block) {
    assign.name = claim_name(assign.name, assignments_);
    assign.stream = false;
    block.push_back(Stmt::make(std::move(assign), location));
  }

  Expr stored(const Table& table, const std::vector<Range>& ranges, const Expr& value,
              Location location, Block& block) {
    block.push_back(declare(table.buffer, location));
    add({table.buffer.name, ranges, table.element, std::nullopt, value}, location, block);
    return draft_.read(table.element);
  }

  Expr in_scalar(const std::string& name, const Expr& value, Location location, Block& block) {
    return stored(*draft_.table(name, value.type(), {}, {}), {}, value, location, block);
  }

  void add_loop(const Loop& loop, Location location, const Facts& facts, Block& block) {
    if (const If* step = as_while(loop)) {
      const Block body = in_block(step->then_block, facts.inside(loop.range));
      block.push_back(Stmt::make(while_loop(loop.range.name, step->condition, body), location));
      return;
    }
    std::vector<Range> ranges{loop.range};
    for (Index* bound : {&ranges[0].start, &ranges[0].stop}) {
      if (!intersects(buffers_read(*bound), buffers_written(loop.body))) continue;
      *bound =
          to_index(in_scalar(loop.range.name + ".bound", index_value(*bound), location, block));
    }
    const Substitution values = rebase(ranges);
    const Block body = in_block(substitute(loop.body, values), facts.inside(ranges[0]));
    block.push_back(Stmt::make(Loop{ranges[0], {}, body}, location));
  }

  void add_branch(const If& branch, Location location, const Facts& facts, Block& block) {
    Expr test = branch.condition;
    if (intersects(buffers_read(test), buffers_written({Stmt::make(branch)}))) {
      test = in_scalar("taken", test, location, block);
    }
    const Block then_block = in_block(branch.then_block, facts.given(test));
    block.push_back(Stmt::make(
        If{test, then_block, in_block(branch.else_block, facts.given(test, false))}, location));
  }

  void add_assignment(Assign assign, Location location, const Facts& facts, Block& block) {
    const Substitution values = rebase(assign.ranges);
    assign.target = substitute(assign.target, values);
    assign.value = with_unit_steps(substitute(assign.value, values));
    if (!active_.contains(assign.target.buffer)) return add(assign, location, block);
    if (assign.accumulate != Reduction::Sum && may_collide(assign, facts)) {
      return add_as_loops(assign, location, facts, block);
    }
    if (!assign.accumulate) recognise_sum(assign);
    if (assign.accumulate && assign.accumulate != Reduction::Sum) {
      assign.value =
          operate(combiner(*assign.accumulate), {draft_.read(assign.target), assign.value});
      assign.accumulate.reset();
    }
    if (!assign.value.as<Reduce>()) {
      assign.value =
          without_reductions(assign.value, {}, [&](const Expr& value) -> std::optional<Expr> {
            const auto table =
                draft_.table(assign.target.buffer + ".part", value.type(), assign.ranges, facts);
            return table ? std::optional(stored(*table, assign.ranges, value, location, block))
                         : std::nullopt;
          });
    }
    add(assign, location, block);
  }

  bool may_collide(const Assign& assign, const Facts& facts) const {
    Block level =
        nest(assign.ranges, {statement({}, assign.target, zero(assign.value.type()))}, {});
    Facts inside = facts;
    while (const Loop* loop = only_loop(level)) {
      if (carried_conflict(draft_.setting(inside), *loop)) return true;
      inside = inside.inside(loop->range);
      level = Block(loop->body);
    }
    return false;
  }

  /// Which of several writes to one element comes last then shows in the order of the loops.
  void add_as_loops(Assign assign, Location location, const Facts& facts, Block& block) {
    Substitution renaming;
    std::vector<Range> loops;
    if (buffers_read(assign.value).contains(assign.target.buffer)) {
      const auto table =
          draft_.table(assign.target.buffer + ".new", assign.value.type(), assign.ranges, facts);
      if (!table)
        fail_at(location, "cannot differentiate an update of {} whose range has no limit",
                assign.target.buffer);
      assign.value = stored(*table, assign.ranges, assign.value, location, block);
    }
    for (const Range& range : std::exchange(assign.ranges, {})) {
      loops.push_back(substitute(range, renaming));
      loops.back().name = draft_.fresh(assign.target.buffer + "." + range.name);
      renaming[range.name] = index_of(loops.back());
    }
    append(block, in_block(nest(loops, substitute(Block{Stmt::make(assign, location)}, renaming),
                                location),
                           facts));
  }

  using Storer = std::function<std::optional<Expr>(const Expr&)>;

  static Expr without_reductions(const Expr& value, const std::vector<Guard>& guards,
                                 const Storer& store) {
    if (!has_reduction(value)) return value;
    if (value.as<Reduce>()) {
      Expr lazy = value;
      for (const Guard& guard : guards | std::views::reverse) {
        lazy = guarded(guard, lazy);
      }
      return store(lazy).value_or(value);
    }
    const auto* apply = value.as<Apply>();
    if (!apply) {
      return map_children(
          value, [&](const Expr& child) { return without_reductions(child, guards, store); },
          [](const Index& index) { return index; });
    }
    std::vector<Expr> operands;
    for (const Expr& operand : apply->operands) {
      std::vector<Guard> inside = guards;
      if (const auto truth = guard_of_operand(apply->op, operands.size()))
        inside.push_back({operands[0], *truth});
      operands.push_back(without_reductions(operand, inside, store));
    }
    return operate(apply->op, operands);
  }

  Names active_;
  Draft& draft_;
  Names assignments_;
};

}  // namespace

Block normalised(const Block& body, const Names& active, const Facts& facts, Draft& draft) {
  return Normaliser(active, draft).in_block(body, facts);
}

}  // namespace dojo::grad
