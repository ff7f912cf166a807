#include "core/grad/sweep.h"

#include <algorithm>
#include <ranges>

#include "core/grad/replay.h"
#include "core/grad/ruled_calls.h"
#include "core/grad/saving.h"
#include "core/ir/control.h"
#include "core/moves/rename.h"

namespace dojo::grad {
namespace {

/// Where statements stand, seen from the block that declares their tapes.
struct Depth {
  Block* tapes = nullptr;
  Facts outside;
  std::vector<Range> loops;
  Facts facts;
  bool is_conditional = false;

  bool is_nested() const { return is_conditional || !loops.empty(); }
  Depth inside(const Range& range) const {
    Depth depth{tapes, outside, loops, facts.inside(range), is_conditional};
    depth.loops.push_back(range);
    return depth;
  }
  Depth given(const Expr& condition, bool truth) const {
    return {tapes, outside, loops, facts.given(condition, truth), true};
  }
};

/// The backward pass of a statement first undoes it.
struct Swept {
  Block forward;
  Block undoing;
  Block backward;
};

Stmt reversed_loop(const Range& range, Block body) {
  return Stmt::make(Loop{{range.name, range.stop - 1, range.start - 1, -1}, {}, std::move(body)});
}

class Sweeper {
 public:
  Sweeper(const Subject& subject, const Plan& plan, Draft& draft)
      : subject_(subject),
        plan_(plan),
        draft_(draft),
        undone_(assignments_to_undo(without_ruled_calls(subject.body), subject.adjoints,
                                    subject.recipes, plan, subject.facts, draft)) {
    for_each_stmt(subject.body, [&](const Stmt& stmt) {
      if (stmt.as<Assign>() && undone_.contains(stmt.as<Assign>()->name))
        copied_.insert(stmt.as<Assign>()->target.buffer);
    });
  }

  Passes run() {
    const Swept all = in_own_scope(subject_.facts,
                                   [&](const Depth& depth) { return sweep(subject_.body, depth); });
    return {with_rules_left_out(all.forward), with_rules_left_out(all.backward), purposes_};
  }

 private:
  static Swept in_own_scope(const Facts& facts, const std::function<Swept(const Depth&)>& make) {
    Block tapes;
    Swept swept = make({&tapes, facts, {}, facts});
    swept.forward.insert(swept.forward.begin(), tapes.begin(), tapes.end());
    return swept;
  }

  Swept sweep(const Block& block, const Depth& depth) {
    std::vector<Swept> parts;
    parts.reserve(block.size());
    for (const Stmt& stmt : block) {
      if (depth.facts.ranges().empty() && !depth.is_conditional)
        top_loop_ = stmt.as<Loop>() ? stmt.as<Loop>()->range.name : "";
      parts.push_back(sweep_one(stmt, depth));
    }
    std::vector<Stmt> declarations;
    std::ranges::copy_if(block, std::back_inserter(declarations),
                         [](const Stmt& stmt) { return stmt.as<Declare>() != nullptr; });
    for (const Stmt& stmt : declarations) {
      const std::string& name = stmt.as<Declare>()->buffer.name;
      if (plan_.remade.contains(name)) remake(name, parts);
    }
    Swept whole;
    if (&block == &subject_.body) whole.backward = subject_.seeding;
    for (std::size_t position = 0; position < parts.size(); ++position) {
      append(whole.forward, parts[position].forward);
      append(whole.backward, parts[parts.size() - 1 - position].undoing);
      append(whole.backward, parts[parts.size() - 1 - position].backward);
    }
    for (const Stmt& stmt : declarations) {
      provide_for(stmt, depth, whole);
    }
    return whole;
  }

  Swept sweep_one(const Stmt& stmt, const Depth& depth) {
    if (stmt.as<Assign>()) return sweep_assignment(stmt, depth);
    if (const auto* loop = stmt.as<Loop>()) {
      if (as_while(*loop)) return sweep_while(*loop, depth, stmt.location());
      const auto strides = plan_.checkpoints.find(loop->range.name);
      return sweep_loop(*loop, strides == plan_.checkpoints.end() ? Strides{} : strides->second,
                        depth);
    }
    const auto* branch = stmt.as<If>();
    if (!branch) return {{stmt}};
    if (const std::optional<std::size_t> call = ruled_call_of(stmt)) {
      return {
          {stmt}, {}, linked_rule(*branch, subject_.ruled_calls[*call], subject_.slopes, draft_)};
    }
    const Expr& test = branch->condition;
    const Swept yes = sweep(branch->then_block, depth.given(test, true));
    const Swept no = sweep(branch->else_block, depth.given(test, false));
    return {{Stmt::make(If{test, yes.forward, no.forward})},
            {},
            {Stmt::make(If{test, yes.backward, no.backward})}};
  }

  Swept sweep_assignment(const Stmt& stmt, const Depth& depth) {
    const Assign& assign = *stmt.as<Assign>();
    const auto adjoint = subject_.adjoints.find(assign.name);
    Swept swept{{stmt}, {}, adjoint == subject_.adjoints.end() ? Block{} : adjoint->second.code};
    if (!undone_.contains(assign.name)) return swept;
    const Access old =
        add_tape(assign.target.buffer, ".old", assign.ranges, depth, stmt.location()).element;
    swept.forward.insert(swept.forward.begin(),
                         statement(assign.ranges, old, draft_.read(assign.target)));
    swept.undoing = {statement(assign.ranges, assign.target, draft_.read(old))};
    return swept;
  }

  /// With strides, only the state at the start of each stretch is kept, and the backward pass runs
  /// each stretch forward again before it reverses that.
  Swept sweep_loop(const Loop& loop, std::span<const std::int64_t> strides, const Depth& depth) {
    const Range& range = loop.range;
    if (strides.empty()) {
      const Swept body = sweep(loop.body, depth.inside(range));
      return {nest({range}, body.forward, {}), {}, {reversed_loop(range, body.backward)}};
    }
    const Range stretches{draft_.fresh(range.name + ".stretch"), 0,
                          ceil_div(range.extent(), strides.front())};
    const Index start = range.start + (index_of(stretches) * strides.front());
    const Depth each = depth.inside(stretches);
    const Loop stretch{
        {range.name, start, each.facts.simplify(min(start + strides.front(), range.stop))},
        {},
        loop.body};
    Swept body;
    for (const std::string& name : state_of(loop, undone_)) {
      const Buffer buffer = draft_.buffer(name);
      copied_.insert(name);
      const Access checkpoint = tape_for_whole(buffer, ".checkpoint", each, {});
      body.forward.push_back(draft_.copy(element(buffer), checkpoint, buffer.shape));
      body.backward.push_back(draft_.copy(checkpoint, element(buffer), buffer.shape));
    }
    body.forward.push_back(Stmt::make(stretch));
    const Swept again = in_own_scope(each.facts, [&](const Depth& inner) {
      return sweep_loop(stretch, strides.subspan(1), inner);
    });
    append(body.backward, again.forward);
    append(body.backward, again.backward);
    return {nest({stretches}, body.forward, {}), {}, {reversed_loop(stretches, body.backward)}};
  }

  Swept sweep_while(const Loop& loop, const Depth& depth, Location location) {
    const std::string& name = loop.range.name;
    const Buffer counter = draft_.add(name + ".count", Type::I64, {});
    Replay replay{
        loop, {}, tape_for_whole(counter, ".kept", depth, location), [&](const Loop& stretch) {
          return both_passes(stretch, depth.facts);
        }};
    Swept swept{{statement({}, replay.count, zero(Type::I64))}};
    for (const std::string& each : state_of(loop, undone_)) {
      const Buffer buffer = draft_.buffer(each);
      const Slice slice = slice_used(buffer, loop, depth.facts);
      const Access start =
          tape_for_whole({each, buffer.type, slice.shape}, ".start", depth, location);
      copied_.insert(each);
      swept.forward.push_back(draft_.copy(slice.first, start, slice.shape));
      replay.state.push_back({slice, start});
    }
    If step = *as_while(loop);
    step.then_block.push_back(statement({}, replay.count, index_value(index_of(loop.range) + 1)));
    swept.forward.push_back(
        Stmt::make(while_loop(name, step.condition, step.then_block), location));
    swept.backward = replayed_backward(replay, subject_.while_room, depth.facts, draft_);
    return swept;
  }

  /// Tapes are cleared only for the steps that are taken, so the rest is never touched.
  Block both_passes(const Loop& stretch, const Facts& facts) {
    Block block;
    const Swept swept = sweep_loop(stretch, {}, {&block, facts, {}, facts});
    for (Stmt& stmt : block) {
      if (!stmt.as<Assign>()) continue;
      Assign clearing = *stmt.as<Assign>();
      clearing.ranges.front().stop = stretch.range.stop;
      stmt = Stmt::make(clearing);
    }
    append(block, swept.forward);
    append(block, swept.backward);
    return block;
  }

  /// A table with an element for each point of the loops around and of `ranges`.
  Table add_tape(const std::string& original, const char* suffix, const std::vector<Range>& ranges,
                 const Depth& depth, Location location) {
    std::vector<Range> all = depth.loops;
    all.insert(all.end(), ranges.begin(), ranges.end());
    const auto table =
        draft_.table(original + suffix, draft_.buffer(original).type, all, depth.outside);
    if (!table) {
      fail_at(location,
              "cannot differentiate: the values of {} must be kept for each step of a loop whose "
              "length is read from data",
              original);
    }
    depth.tapes->push_back(declare(table->buffer, location));
    // Nothing proves to a reader of the program that a condition turns out the same way twice.
    if (depth.is_conditional) depth.tapes->push_back(draft_.zero_fill(table->buffer));
    purposes_[table->buffer.name] = {Purpose::Kind::Tape, original, top_loop_};
    return *table;
  }

  /// Returns the subscripts that come before the buffer's own.
  Access tape_for_whole(const Buffer& buffer, const char* suffix, const Depth& depth,
                        Location location) {
    Access prefix =
        add_tape(buffer.name, suffix, draft_.ranges_over(buffer.shape), depth, location).element;
    prefix.subscripts.resize(depth.loops.size());
    return prefix;
  }

  /// Computes a temporary again where the backward pass first needs it.
  void remake(const std::string& name, std::vector<Swept>& parts) {
    std::optional<std::string> again;
    for (Swept& part : parts | std::views::reverse) {
      const bool is_first = !again && buffers_mentioned(part.backward).contains(name);
      if (is_first) {
        const Block steps = remaking(name, again.emplace());
        part.backward.insert(part.backward.begin(), steps.begin(), steps.end());
      }
      if (again) part.backward = with_buffer_renamed(part.backward, name, *again);
    }
  }

  Block remaking(const std::string& name, std::string& new_name) {
    Block block;
    std::map<std::string, std::string> copies;
    for (const std::string& step : steps_to_remake(name, subject_.recipes, plan_.remade)) {
      const Recipe& recipe = subject_.recipes.at(step);
      const Buffer copy = draft_.add(step + ".again", recipe.buffer.type, recipe.buffer.shape);
      purposes_[copy.name] = {step == name ? Purpose::Kind::Remade : Purpose::Kind::Helper, step};
      copies[step] = new_name = copy.name;
      block.insert(block.end(), {declare(copy, {}), recipe.definition});
    }
    for (const auto& [original, copy] : copies) {
      block = with_buffer_renamed(block, original, copy);
    }
    return block;
  }

  /// Gives a temporary its slopes, and keeps it until the backward pass if that needs it.
  void provide_for(const Stmt& declaration, const Depth& depth, Swept& whole) {
    const Buffer& buffer = declaration.as<Declare>()->buffer;
    if (const auto slope = subject_.slopes.find(buffer.name); slope != subject_.slopes.end()) {
      whole.backward.insert(whole.backward.begin(),
                            {declare(slope->second, {}), draft_.zero_fill(slope->second)});
    }
    if (copied_.contains(buffer.name)) {
      whole.forward.insert(std::ranges::find(whole.forward, declaration) + 1,
                           draft_.zero_fill(buffer));
    }
    if (!depth.is_nested() || !buffers_mentioned(whole.backward).contains(buffer.name)) return;
    const Access prefix = tape_for_whole(buffer, ".kept", depth, declaration.location());
    std::erase(whole.forward, declaration);
    for (Block* pass : {&whole.forward, &whole.backward}) {
      *pass = rewrite_accesses(*pass, buffer.name, [&](const Access& access) {
        Access kept = prefix;
        kept.subscripts.insert(kept.subscripts.end(), access.subscripts.begin(),
                               access.subscripts.end());
        return kept;
      });
    }
  }

  const Subject& subject_;
  const Plan& plan_;
  Draft& draft_;
  Names undone_;
  /// The buffers that are copied to a tape, which may be before all their elements are written.
  Names copied_;
  std::string top_loop_;
  std::map<std::string, Purpose> purposes_;
};

}  // namespace

Passes sweep(const Subject& subject, const Plan& plan, Draft& draft) {
  return Sweeper(subject, plan, draft).run();
}

Names state_of(const Loop& loop, const Names& undone_assignments) {
  Names needed = buffers_read(loop.body);
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    if (stmt.as<Assign>() && undone_assignments.contains(stmt.as<Assign>()->name))
      needed.insert(stmt.as<Assign>()->target.buffer);
  });
  const Names own = buffers_declared(loop.body);
  Names state = buffers_written(loop.body);
  std::erase_if(
      state, [&](const std::string& name) { return own.contains(name) || !needed.contains(name); });
  return state;
}

}  // namespace dojo::grad
