#include "backend/lower/statements.h"

#include <algorithm>
#include <list>
#include <span>

#include "backend/lower/gpu/fours.h"
#include "backend/lower/memory.h"
#include "backend/lower/pairs.h"
#include "backend/lower/threading.h"
#include "backend/lower/tiles.h"
#include "backend/lower/transpose.h"
#include "backend/lower/units.h"
#include "backend/lower/values.h"
#include "core/ir/control.h"
#include "core/ir/match.h"

namespace dojo::lowering {
namespace {

using code::Primitive;
using code::Value;

code::Statements nested_block(const Block& block, Setting setting) {
  Frame frame = setting.frame->nested();
  setting.frame = &frame;
  lower_block(block, setting);
  return frame.take();
}

/// Runs the block in the lanes where the masks, one for each register, are set.
void lower_guarded(const Block& block, const std::vector<Value>& masks, Setting setting) {
  if (block.empty()) return;
  std::vector<Value> guards;
  guards.reserve(masks.size());
  for (int number = 0; number < setting.registers(); ++number) {
    guards.push_back(
        setting.frame->bind(code::within(setting.scope(number).mask(), masks[number])));
  }
  setting.guards = guards;
  const bool has_loop =
      any_stmt(block, [](const Stmt& stmt) { return stmt.as<Loop>() != nullptr; });
  if (!has_loop) {
    lower_block(block, setting);
    return;
  }
  const Value is_needed = code::any_lane(setting.shared_scope().guard);
  setting.frame->add({code::Branch{is_needed, nested_block(block, setting)}});
  setting.frame->forget(buffers_written(block));
}

void lower_if(const If& branch, const Setting& setting) {
  if (setting.scope(0).varies(branch.condition)) {
    std::vector<Value> masks;
    std::vector<Value> complements;
    for (int number = 0; number < setting.registers(); ++number) {
      masks.push_back(setting.frame->bind(value(branch.condition, setting.scope(number))));
      complements.push_back(code::compute(Op::Not, {masks.back()}));
    }
    lower_guarded(branch.then_block, masks, setting);
    lower_guarded(branch.else_block, complements, setting);
    return;
  }
  const auto side = [&](const Block& block, bool truth) {
    Setting inside = setting;
    inside.facts = setting.scope(0).facts_given(branch.condition, truth);
    return nested_block(block, inside);
  };
  const Value test = value(branch.condition, setting.shared_scope());
  setting.frame->add(
      {code::Branch{test, side(branch.then_block, true), side(branch.else_block, false)}});
  setting.frame->forget(buffers_written(branch.then_block));
  setting.frame->forget(buffers_written(branch.else_block));
}

/// All lanes accumulate into one element.
void lower_shared_accumulation(const Assign& assign, Reduction reduction, const Setting& setting) {
  std::vector<Value> terms;
  for (int number = 0; number < setting.registers(); ++number) {
    const Scope scope = setting.scope(number);
    Value term = spread(assign.value, scope);
    if (const Value mask = scope.mask()) {
      const Value neutral = spread(identity(reduction, assign.value.type()), scope);
      term = code::compute(Op::Select, {mask, term, neutral});
    }
    terms.push_back(term);
  }
  const Value total = setting.frame->bind(join_lanes(terms, reduction));
  const Value guard = setting.shared_scope().guard;
  Frame frame = setting.frame->nested();
  accumulate_scalar(assign.target, reduction, total,
                    {guard ? &frame : setting.frame, &setting.facts});
  if (guard) setting.frame->add({code::Branch{code::any_lane(guard), frame.take()}});
  setting.frame->forget({assign.target.buffer});
}

/// `sum += (a * b if c else 0)` as one test around an FMA in each register, where all lanes agree.
std::optional<If> as_guarded_sum(const Assign& assign, const Setting& setting) {
  const Apply* choice = as_op(assign.value, Op::Select);
  if (assign.accumulate != Reduction::Sum || !choice || !is_constant(choice->operands[2], 0) ||
      setting.frame->context().program.strict || setting.scope(0).varies(choice->operands[0])) {
    return std::nullopt;
  }
  Assign chosen = assign;
  chosen.value = choice->operands[1];
  return If{choice->operands[0], {Stmt::make(chosen)}};
}

Value new_value_of(const Assign& assign, const Scope& scope) {
  if (!assign.accumulate) {
    // The store rounds it, which takes several instructions.
    const auto* rounding = assign.value.as<Cast>();
    const bool is_repeated = rounding && rounding->to == Type::BF16 &&
                             rounding->operand.type() == Type::F32 &&
                             scope.context().storage.at(assign.target.buffer).type == Type::BF16;
    return spread(is_repeated ? rounding->operand : assign.value, scope);
  }
  const Expr so_far = load(assign.target, scope.context().storage.at(assign.target.buffer).type);
  if (assign.accumulate == Reduction::Sum) {
    if (Value fused = fused_multiply_add(assign.value, so_far, scope)) return fused;
  }
  return spread(operate(combiner(*assign.accumulate), {so_far, assign.value}), scope);
}

void lower_assign(const Assign& assign, const Setting& setting) {
  if (!assign.ranges.empty()) internal_error("an array statement must be opened before lowering");
  if (assign.target.checked) {
    for (int number = 0; number < setting.registers(); ++number) {
      report_bad_subscripts(assign.target, setting.scope(number));
    }
    Assign trusted = assign;
    trusted.target.checked = false;
    lower_if({in_bounds(assign.target, setting.scope(0)), {Stmt::make(trusted)}}, setting);
    return;
  }
  if (const auto guarded = as_guarded_sum(assign, setting)) {
    lower_if(*guarded, setting);
    return;
  }
  if (assign.accumulate && setting.group && !varies(assign.target, setting.scope(0))) {
    lower_shared_accumulation(assign, *assign.accumulate, setting);
    return;
  }
  for (int number = 0; number < setting.registers(); ++number) {
    const Scope scope = setting.scope(number);
    store_value(assign.target, new_value_of(assign, scope), assign.stream, scope);
  }
}

/// Whether they are the sums of a register tile that has more vectors than rows.
bool is_wide_tile(std::span<const Stmt> copies, const Setting& setting) {
  const auto is_plain_sum = [&](const Stmt& copy) {
    const Assign& sum = *copy.as<Assign>();
    return sum.accumulate == Reduction::Sum && !sum.target.checked &&
           sum.target.subscripts.empty() && varies(sum.target, setting.scope(0)) &&
           !as_guarded_sum(sum, setting);
  };
  return setting.registers() > std::ssize(copies) && std::ranges::all_of(copies, is_plain_sum);
}

/// Vector by vector, so that it is the rows' few broadcasts that stay in registers.
void lower_wide_tile(std::span<const Stmt> copies, const Setting& setting) {
  for (int number = 0; number < setting.registers(); ++number) {
    const Scope scope = setting.scope(number);
    for (const Stmt& copy : copies) {
      const Assign& sum = *copy.as<Assign>();
      store_value(sum.target, new_value_of(sum, scope), sum.stream, scope);
    }
  }
}

/// The neighbouring copies that `interleave` made of one assignment.
void lower_copies(std::span<const Stmt> copies, const Setting& setting) {
  const bool may_transpose = setting.group && setting.guards.empty() && copies.size() > 1;
  for (int number = 0; may_transpose && number < setting.registers(); ++number) {
    preload_columns(copies, setting.scope(number));
  }
  if (may_transpose && is_wide_tile(copies, setting)) return lower_wide_tile(copies, setting);
  while (!copies.empty()) {
    const std::size_t terms = may_transpose ? count_stored_terms(copies, setting) : 0;
    const std::size_t columns = may_transpose ? count_stored_columns(copies, setting.scope(0)) : 0;
    const std::size_t together = std::max(terms, columns);
    for (int number = 0; together > 0 && number < setting.registers(); ++number) {
      (terms > 0 ? store_terms : store_columns)(copies.first(together), setting.scope(number));
    }
    if (together == 0) lower_assign(*copies.front().as<Assign>(), setting);
    copies = copies.subspan(std::max<std::size_t>(together, 1));
  }
}

/// Lowers the copies of an assignment together with as many that follow, if they write pairs.
bool lower_pairs(std::span<const Stmt> evens, std::span<const Stmt> rest, const Setting& setting) {
  if (!setting.group || rest.size() < evens.size()) return false;
  for (std::size_t copy = 0; copy < evens.size(); ++copy) {
    const auto* odd = rest[copy].as<Assign>();
    for (int number = 0; number < setting.registers(); ++number) {
      if (!odd || !writes_pairs(*evens[copy].as<Assign>(), *odd, setting.scope(number)))
        return false;
    }
  }
  for (int number = 0; number < setting.registers(); ++number) {
    const Scope scope = setting.scope(number);
    preload_columns({evens.begin(), 2 * evens.size()}, scope);
    for (std::size_t copy = 0; copy < evens.size(); ++copy) {
      const Assign& even = *evens[copy].as<Assign>();
      const Value first = setting.frame->bind(new_value_of(even, scope));
      const Value second = setting.frame->bind(new_value_of(*rest[copy].as<Assign>(), scope));
      store_pairs(even.target, first, second, scope);
    }
  }
  return true;
}

void lower_copies_on_gpu(std::span<const Stmt> copies, const Setting& setting) {
  if (copies.size() > 1) preload_fours(copies, setting.scope(0));
  while (!copies.empty()) {
    const bool stored_four = store_four(copies, setting.scope(0));
    if (!stored_four) lower_assign(*copies.front().as<Assign>(), setting);
    copies = copies.subspan(stored_four ? 4 : 1);
  }
}

/// Asks once for each cache line that neighbouring hints, in all their lanes, will need.
void lower_prefetches(std::span<const Stmt> hints, const Setting& setting) {
  const Context& context = setting.frame->context();
  std::vector<code::Address> asked;
  for (const Stmt& hint : hints) {
    const Access& access = hint.as<Prefetch>()->access;
    if (!context.storage.at(access.buffer).variables.empty()) continue;
    for (int number = 0; number < setting.registers(); ++number) {
      const Place place = place_of(access, setting.scope(number));
      const int line = 8 * context.target.cache_line_bytes / bit_size(place.address.stored);
      const auto shares_line = [&](const code::Address& other) {
        const auto gap = (place.address.offset - other.offset).as_constant();
        return other.buffer == access.buffer && gap && std::abs(*gap) < line;
      };
      if (place.offsets || std::ranges::any_of(asked, shares_line)) continue;
      setting.frame->add(code::effect(Primitive::Prefetch, {place.pointer()}));
      asked.push_back(place.address);
    }
  }
}

/// Whether the condition holds in any lane that runs.
Value holds_anywhere(const Expr& condition, const Setting& setting) {
  if (!setting.scope(0).varies(condition)) return value(condition, setting.shared_scope());
  Value any;
  for (int number = 0; number < setting.registers(); ++number) {
    const Scope scope = setting.scope(number);
    const Value here = code::any_lane(code::within(scope.mask(), value(condition, scope)));
    any = any ? code::compute(Op::Or, {any, here}) : here;
  }
  return any;
}

void lower_while(const Loop& loop, const Setting& setting) {
  const If* step = as_while(loop);
  if (step == nullptr) fail("the marks around loop {} keep it from stopping", loop.range.name);
  const Range steps{loop.range.name, 0, code::kMostWhileSteps};
  add_loop(loop, steps, false, setting, [&](const Setting& inside) {
    const Value is_over = code::compute(Op::Not, {holds_anywhere(step->condition, inside)});
    inside.frame->add({code::Branch{is_over, {{code::Break{}}}}});
    if (inside.scope(0).varies(step->condition)) return lower_if(*step, inside);
    Setting going = inside;
    going.facts = inside.scope(0).facts_given(step->condition, true);
    lower_block(step->then_block, going);
  });
}

void lower_loop(const Loop& loop, const Setting& setting) {
  if (is_endless(loop.range)) {
    lower_while(loop, setting);
    return;
  }
  if (loop.marks.vector > 1) {
    lower_vector_loop(loop, setting);
    return;
  }
  if (is_tile_nest(loop)) {
    lower_tile_nest(loop, setting);
    return;
  }
  const Scope scope = setting.shared_scope();
  Range range = loop.range;
  range.start = resolve(range.start, scope);
  range.stop = resolve(range.stop, scope);
  add_loop(loop, range, loop.marks.parallel, setting,
           [&](const Setting& inside) { lower_block(loop.body, inside); });
}

Primitive horizontal(Reduction reduction) {
  switch (reduction) {
    case Reduction::Sum: return Primitive::ReduceSum;
    case Reduction::Product: return Primitive::ReduceProduct;
    case Reduction::Max: return Primitive::ReduceMax;
    default: return Primitive::ReduceMin;
  }
}

}  // namespace

Scope Setting::scope(int register_number) const {
  return {frame, &facts, group, register_number,
          guards.empty() ? nullptr : guards[register_number]};
}

Scope Setting::shared_scope() const {
  Scope shared = scope(0);
  for (std::size_t number = 1; number < guards.size(); ++number) {
    shared.guard = code::compute(Op::Or, {shared.guard, guards[number]});
  }
  return shared;
}

Value join_lanes(std::vector<Value> registers, Reduction reduction) {
  while (registers.size() > 1) {
    const std::size_t kept = (registers.size() + 1) / 2;
    for (std::size_t extra = kept; extra < registers.size(); ++extra) {
      Value& joined = registers[extra - kept];
      joined = code::compute(combiner(reduction), {joined, registers[extra]});
    }
    registers.resize(kept);
  }
  return code::call(horizontal(reduction), {registers.front()->type.element}, registers);
}

void accumulate_scalar(const Access& target, Reduction reduction, const Value& term,
                       const Scope& scope) {
  const Value so_far = value(load(target, scope.context().storage.at(target.buffer).type), scope);
  store_value(target, code::compute(combiner(reduction), {so_far, term}), false, scope);
}

void add_loop(const Loop& loop, const Range& range, bool parallel, const Setting& setting,
              const std::function<void(const Setting&)>& fill) {
  const Context& context = setting.frame->context();
  code::For lowered{range};
  if (parallel && context.target.threads > 1) {
    lowered.threading = threading_of(loop, setting.facts, context.target.costs);
    lowered.threading->closing = context.closing();
    if (context.streams) setting.frame->add(code::effect(Primitive::Fence));
  }
  setting.frame->forget(buffers_written(loop.body));
  Frame frame = setting.frame->nested();
  Setting inside = setting;
  inside.frame = &frame;
  inside.facts = setting.facts.inside(loop.range);
  inside.is_threaded |= lowered.threading.has_value();
  fill(inside);
  lowered.body = frame.take();
  setting.frame->add({std::move(lowered)});
}

void lower_block(const Block& block, const Setting& setting) {
  std::list<Allocation> allocations;
  const LastUses last_uses(block);
  for (auto stmt = block.begin(); stmt != block.end();) {
    auto next = stmt + 1;
    match(
        *stmt,
        [&](const Declare& declare) {
          allocations.emplace_back(declare.buffer, setting.is_threaded, setting.scope(0));
        },
        [&](const Assign& assign) {
          next = std::find_if(stmt, block.end(), [&](const Stmt& other) {
            return !other.as<Assign>() || other.as<Assign>()->name != assign.name;
          });
          if (lower_pairs({stmt, next}, {next, block.end()}, setting)) {
            next += next - stmt;
            return;
          }
          (setting.frame->context().kernel ? lower_copies_on_gpu : lower_copies)({stmt, next},
                                                                                 setting);
        },
        [&](const Loop& loop) {
          if (!suits_unit(loop, setting)) return lower_loop(loop, setting);
          next = stmt + static_cast<std::ptrdiff_t>(lower_unit_loops({stmt, block.end()}, setting));
        },
        [&](const If& branch) { lower_if(branch, setting); },
        [&](const Prefetch&) {
          next = std::find_if(stmt, block.end(),
                              [](const Stmt& other) { return !other.as<Prefetch>(); });
          lower_prefetches({stmt, next}, setting);
        },
        [&](const Raise& raise) { setting.frame->add({raise}); });
    stmt = next;
    allocations.remove_if([&](const Allocation& allocation) {
      return allocation.has_region() && last_uses.is_over(allocation.name(), stmt - block.begin());
    });
  }
}

}  // namespace dojo::lowering
