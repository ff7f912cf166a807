#include "backend/lower/gpu/team.h"

#include <algorithm>

#include "backend/lower/gpu/spread.h"
#include "backend/lower/values.h"
#include "core/analysis/barriers.h"
#include "core/analysis/lanes.h"

namespace dojo::lowering {
namespace {

using code::Primitive;
using code::Value;

/// A longer fill stays a loop.
constexpr std::int64_t kMostUnrolledRounds = 16;

/// The statements that a team's own threads run, leaving out those of smaller teams.
void collect_own(const Block& block, Block& own) {
  for (const Stmt& stmt : block) {
    const auto* loop = stmt.as<Loop>();
    if (!is_collective(stmt)) {
      own.push_back(stmt);
    } else if (!loop) {
      collect_own(stmt.as<If>()->then_block, own);
      collect_own(stmt.as<If>()->else_block, own);
    } else if (loop->marks == Marks{}) {
      collect_own(loop->body, own);
    }
  }
}

Names lasting_writes(const Stmt& stmt) {
  Names written = buffers_written({stmt});
  for (const std::string& name : buffers_declared({stmt})) {
    written.erase(name);
  }
  return written;
}

/// The scalars that every thread can keep for itself. One that is set by a statement which also
/// writes to memory is known to the first thread alone, and so must itself be in memory.
Names replicated_scalars(const Block& body, const Names& partial_results) {
  Block own;
  collect_own(body, own);
  Names scalars = partial_results;
  for (const Stmt& stmt : own) {
    const auto* declaration = stmt.as<Declare>();
    if (declaration && declaration->buffer.shape.empty()) scalars.insert(declaration->buffer.name);
  }
  for (std::size_t before = 0; std::exchange(before, scalars.size()) != scalars.size();) {
    for (const Stmt& stmt : own) {
      const Names written = lasting_writes(stmt);
      if (std::ranges::includes(scalars, written)) continue;
      std::erase_if(scalars, [&](const std::string& name) {
        return written.contains(name) && !partial_results.contains(name);
      });
    }
  }
  return scalars;
}

Primitive team_join(Reduction reduction) {
  switch (reduction) {
    case Reduction::Sum: return Primitive::TeamSum;
    case Reduction::Product: return Primitive::TeamProduct;
    case Reduction::Max: return Primitive::TeamMax;
    default: return Primitive::TeamMin;
  }
}

class Team {
 public:
  Team(KernelMemory& memory, int threads, const Block& body, const Names& partial_results)
      : memory_(memory),
        threads_(threads),
        replicated_(threads > 1 ? replicated_scalars(body, partial_results) : Names{}),
        is_common_([this](const std::string& name) {
          return memory_.is_joint(name) || (threads_ > 1 && !replicated_.contains(name));
        }) {}

  void lower(const Block& block, const Setting& setting) const {
    const std::set<std::size_t> barriers = barriers_in(place_of(setting), block, is_common_);
    Block plain;
    const auto catch_up = [&] { lower_block(std::exchange(plain, {}), setting); };
    for (std::size_t position = 0; position < block.size(); ++position) {
      const Stmt& stmt = block[position];
      if (barriers.contains(position)) {
        catch_up();
        add_barrier(setting);
      }
      if (stmt.as<Declare>() && is_common_(stmt.as<Declare>()->buffer.name)) {
        memory_.allocate(stmt.as<Declare>()->buffer, threads_, setting.facts);
      } else if (is_collective(stmt)) {
        catch_up();
        lower_collective(stmt, setting);
        setting.frame->forget(buffers_written({stmt}));
      } else {
        plain.push_back(with_one_writer(stmt));
      }
    }
    catch_up();
  }

 private:
  static dojo::Setting place_of(const Setting& setting) {
    return {setting.frame->context().program, setting.facts};
  }

  static void add_barrier(const Setting& setting) {
    setting.frame->add(code::effect(Primitive::Barrier));
  }

  Index thread() const { return Index::variable(memory_.launch().thread); }
  /// This thread's place in its team.
  Index position() const {
    return threads_ == memory_.launch().threads ? thread() : floor_mod(thread(), threads_);
  }
  Expr is_first_of(int threads) const {
    return operate(Op::Equal, {index_value(floor_mod(thread(), threads)), index_value(0)});
  }

  Stmt with_one_writer(const Stmt& stmt) const {
    const bool writes_memory = std::ranges::any_of(lasting_writes(stmt), is_common_);
    return writes_memory ? Stmt::make(If{is_first_of(threads_), {stmt}}) : stmt;
  }

  void lower_collective(const Stmt& stmt, const Setting& setting) const {
    const auto* loop = stmt.as<Loop>();
    if (loop && loop->marks.parallel) return lower_fill(*loop, setting);
    if (loop && loop->marks.binds_threads()) return lower_thread_loop(*loop, setting);
    const auto lower_body = [&](const Block& body, const Setting& inside) {
      if (body_must_wait(stmt, is_common_)) add_barrier(inside);
      lower(body, inside);
    };
    const Scope scope = setting.scope(0);
    if (loop) {
      const Range range{loop->range.name, resolve(loop->range.start, scope),
                        resolve(loop->range.stop, scope), loop->range.step};
      add_loop(*loop, range, false, setting, [&](const Setting& inside) {
        lower_body(loop->body, inside);
        if (iterations_must_wait(place_of(setting), *loop, is_common_)) add_barrier(inside);
      });
      return;
    }
    const If& branch = *stmt.as<If>();
    const Value test = value(branch.condition, scope);
    const auto side = [&](const Block& body, bool truth) {
      Frame frame = setting.frame->nested();
      if (!body.empty()) lower_body(body, {&frame, setting.facts.given(branch.condition, truth)});
      return frame.take();
    };
    setting.frame->add(
        {code::Branch{test, side(branch.then_block, true), side(branch.else_block, false)}});
  }

  /// All the threads of the block share it, whichever team's body holds it.
  void lower_fill(const Loop& loop, const Setting& setting) const {
    const std::int64_t count = *loop.range.stop.as_constant();
    const int threads = memory_.launch().threads;
    if (count > kMostUnrolledRounds * threads) {
      lower_block({Stmt::make(Loop{{loop.range.name, thread(), count, threads}, {}, loop.body})},
                  setting);
      return;
    }
    Block rounds;
    for (std::int64_t first = 0; first < count; first += threads) {
      const Block round = substitute(loop.body, {{loop.range.name, thread() + first}});
      const Expr has_work = operate(Op::Less, {index_value(thread()), index_value(count - first)});
      append(rounds, first + threads <= count ? round : Block{Stmt::make(If{has_work, round})});
    }
    lower_block(rounds, setting);
  }

  void lower_thread_loop(const Loop& loop, const Setting& setting) const {
    Context& context = setting.frame->context();
    const std::map<std::string, Reduction> reductions = carried_reductions(loop.body);
    std::map<std::string, Storage> totals;
    Names partial_results;
    for (const auto& [name, reduction] : reductions) {
      Storage& storage = context.storage.at(name);
      const Value neutral = size_value(identity(reduction, storage.type));
      totals[name] =
          std::exchange(storage, {storage.type, {setting.frame->let(name, neutral, true)}});
      partial_results.insert(name);
    }
    setting.frame->forget(partial_results);
    const int each = lower_iterations(loop, partial_results, setting);
    for (const auto& [name, reduction] : reductions) {
      const Storage partial = std::exchange(context.storage.at(name), totals.at(name));
      join(name, reduction, code::variable(partial.variables.front(), {partial.type}), each,
           setting);
    }
  }

  /// Returns how many threads run each iteration.
  int lower_iterations(const Loop& loop, const Names& partial_results,
                       const Setting& setting) const {
    const int count = loop.marks.threads;
    const bool is_divided_again = std::ranges::any_of(loop.body, is_collective);
    const int each = is_divided_again ? threads_ / count : 1;
    Frame frame = setting.frame->nested();
    const Setting inside{&frame, setting.facts.inside(loop.range)};
    frame.add({code::Let{loop.range.name, code::index(floor_div(position(), each))}});
    if (is_divided_again) {
      Team(memory_, each, loop.body, partial_results).lower(loop.body, inside);
    } else {
      lower_block(loop.body, inside);
    }
    const bool all_take_part = each * count == threads_;
    const Value takes_part =
        all_take_part ? code::make({Type::Bool}, Constant{.integer = 1})
                      : code::compute(Op::Less, {code::index(position()), code::index(count)});
    setting.frame->add({code::Branch{takes_part, frame.take()}});
    return each;
  }

  /// Where several threads ran an iteration, its first one speaks for them.
  void join(const std::string& name, Reduction reduction, Value partial, int each,
            const Setting& setting) const {
    const Type type = partial->type.element;
    const Scope scope = setting.scope(0);
    if (each > 1) {
      const Value neutral = size_value(identity(reduction, type));
      partial = code::compute(Op::Select, {value(is_first_of(each), scope), partial, neutral});
    }
    const Value joined = setting.frame->bind(code::call(
        team_join(reduction), {type}, {partial, code::index(threads_), memory_.scratch(type)}));
    setting.frame->forget({name});
    if (!is_common_(name)) return accumulate_scalar({name}, reduction, joined, scope);
    const Value is_first = value(is_first_of(threads_), scope);
    Frame frame = setting.frame->nested();
    accumulate_scalar({name}, reduction, joined, scope.in(frame));
    setting.frame->add({code::Branch{is_first, frame.take()}});
  }

  KernelMemory& memory_;
  int threads_;
  Names replicated_;
  IsCommon is_common_;
};

}  // namespace

void lower_for_block(const Block& body, KernelMemory& memory, const Setting& setting) {
  Team(memory, memory.launch().threads, body, {}).lower(body, setting);
}

}  // namespace dojo::lowering
