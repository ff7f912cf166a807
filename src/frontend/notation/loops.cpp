#include "frontend/notation/loops.h"

#include <algorithm>
#include <utility>

#include "core/ir/control.h"
#include "core/ir/traverse.h"
#include "frontend/notation/assignments.h"
#include "frontend/notation/expressions.h"
#include "frontend/notation/ranges.h"
#include "frontend/notation/statements.h"
#include "frontend/notation/views.h"

namespace dojo::notation {
namespace {

Number truth_constant(bool truth) { return {{integer_constant(truth ? 1 : 0, Type::Bool)}}; }

void set_going(Context& context, const Expr& truth, Location location, Block& out) {
  assign_all(
      context, *context.going, [&](const std::vector<Index>&) { return Number{{truth}}; }, "",
      location, out);
}

/// Reads a `while` whose steps `read_step` gives, for the name of their count.
Loop read_steps(Context& context, const std::string& name, const Expr& condition,
                const std::function<Block(const std::string&)>& read_step) {
  const Scope::Nested nested(context.scope);
  const std::string count = context.scope.claim_unique(name);
  context.loops.push_back(while_loop(count, condition, {}).range);
  Block body = read_step(count);
  context.loops.pop_back();
  return while_loop(count, condition, std::move(body));
}

/// The same for a loop that goes on while a flag of its own is set.
void read_flagged(Context& context, const std::string& name,
                  const std::function<Block(const std::string&)>& read_step, Location location,
                  Block& out) {
  const View flag =
      hold(context, {name + ".going", Type::Bool}, truth_constant(true), location, out);
  const std::optional<View> outer = std::exchange(context.going, flag);
  out.push_back(
      Stmt::make(read_steps(context, name, is_going(context, location), read_step), location));
  context.going = outer;
}

bool reduces(const NodePtr& node) {
  return node->kind == NodeKind::Reduction || std::ranges::any_of(node->operands, reduces);
}

/// The Program's own condition is free of the count of steps, and of what will become loops.
bool needs_flag(const WhileBlock& syntax) {
  const auto is_count = [&](const NodePtr& name) { return name->name == syntax.name; };
  return reduces(syntax.condition) || std::ranges::any_of(syntax.body, may_break) ||
         std::ranges::any_of(free_names({syntax.condition}), is_count);
}

/// The bounds of a range are evaluated once.
Index held_bound(Context& context, const Index& bound, const Binder& binder, Block& out) {
  if (!reads_data(bound)) return bound;
  const View held = hold(context, {binder.name + ".bound", Type::I64}, {{index_value(bound)}},
                         binder.location, out);
  return to_index(load_element(held, {}, binder.location).real.expr);
}

/// Each step of a `while` runs a loop over one value, or none. Its bounds prove the subscripts.
void read_breakable_for(Context& context, const ForBlock& syntax, Location location, Block& out) {
  const Binder& binder = syntax.binder;
  Range range = read_range(context, binder);
  range.start = held_bound(context, range.start, binder, out);
  range.stop = held_bound(context, range.stop, binder, out);
  const auto read_step = [&](const std::string& count) {
    const Index value = range.start + (Index::variable(count) * range.step);
    const Op comes_before = range.step > 0 ? Op::Less : Op::Greater;
    Block step;
    set_going(context, operate(comes_before, {index_value(value), index_value(range.stop)}),
              location, step);
    const Range once = range.step > 0 ? Range{"", value, min(value + 1, range.stop)}
                                      : Range{"", max(value, range.stop + 1), value + 1};
    step.push_back(
        Stmt::make(read_loop(context, once, binder.name, binder.location, syntax.body), location));
    return step;
  };
  read_flagged(context, binder.name + ".step", read_step, location, out);
}

/// The library's loop over a batch of one would hide the loops inside it from the expert.
void splice_single_trip(Context& context, const Range& range, const ForBlock& syntax, Block& out) {
  const Scope::Nested nested(context.scope, /*is_spliced=*/true);
  const Binder& binder = syntax.binder;
  const std::string index = context.scope.claim_unique(binder.name);
  context.scope.bind(binder.name, {binder.location, IndexName{index}});
  std::vector<RuledCall>& calls = context.program.ruled_calls;
  const std::size_t earlier_calls = calls.size();
  context.loops.push_back({index, range.start, range.stop, range.step});
  Block body;
  read_statements(context, syntax.body, body);
  context.loops.pop_back();
  const Substitution value{{index, range.start}};
  append(out, substitute(body, value));
  for (std::size_t call = earlier_calls; call < calls.size(); ++call) {
    calls[call] = calls[call].substituted(value);
  }
}

}  // namespace

Loop read_loop(Context& context, Range range, const std::string& name, Location location,
               const Statements& body) {
  const Scope::Nested nested(context.scope);
  range.name = context.scope.claim_unique(name);
  context.scope.bind(name, {location, IndexName{range.name}});
  context.loops.push_back(range);
  Block block = read_block(context, body);
  context.loops.pop_back();
  return {std::move(range), {}, std::move(block)};
}

void read_for(Context& context, const ForBlock& syntax, Location location, Block& out) {
  if (std::ranges::any_of(syntax.body, may_break))
    return read_breakable_for(context, syntax, location, out);
  const Range range = read_range(context, syntax.binder);
  if (context.library != nullptr && !reads_data(range.start)) {
    const std::optional<std::int64_t> trips = range.extent().as_constant();
    if (trips && *trips <= 0) return;
    if (trips == 1) return splice_single_trip(context, range, syntax, out);
  }
  Loop loop = read_loop(context, range, syntax.binder.name, syntax.binder.location, syntax.body);
  loop.marks = syntax.marks;
  out.push_back(Stmt::make(std::move(loop), location));
}

void read_while(Context& context, const WhileBlock& syntax, Location location, Block& out) {
  const std::string name = syntax.name.empty() ? "step" : syntax.name;
  const auto name_steps = [&](const std::string& count) {
    if (!syntax.name.empty()) context.scope.bind(name, {location, IndexName{count}});
  };
  const auto read_condition = [&] { return truth_of(read_value(context, *syntax.condition)); };
  if (!needs_flag(syntax)) {
    const auto read_body = [&](const std::string& count) {
      name_steps(count);
      return read_block(context, syntax.body);
    };
    out.push_back(Stmt::make(read_steps(context, name, read_condition(), read_body), location));
    return;
  }
  const auto read_step = [&](const std::string& count) {
    name_steps(count);
    const Expr condition = read_condition();
    if (is_constant(condition, 1)) return read_block(context, syntax.body);
    Block step;
    set_going(context, condition, location, step);
    step.push_back(
        Stmt::make(If{is_going(context, location), read_block(context, syntax.body)}, location));
    return step;
  };
  read_flagged(context, name, read_step, location, out);
}

void read_break(Context& context, Location location, Block& out) {
  set_going(context, truth_constant(false).real.expr, location, out);
}

Expr is_going(const Context& context, Location location) {
  return load_element(*context.going, {}, location).real.expr;
}

}  // namespace dojo::notation
