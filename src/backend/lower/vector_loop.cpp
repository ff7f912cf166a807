// A vector loop as whole groups of registers and the tails that can be reached.
#include <algorithm>

#include "backend/lower/memory.h"
#include "backend/lower/statements.h"
#include "backend/lower/tails.h"
#include "backend/lower/values.h"
#include "core/analysis/dependence.h"
#include "core/analysis/lanes.h"
#include "core/analysis/uses.h"

namespace dojo::lowering {
namespace {

using code::Value;

bool is_streamed(const Stmt& stmt) { return stmt.as<Assign>() && stmt.as<Assign>()->stream; }

bool has_accumulation(const Block& block) {
  const auto accumulates = [](const Use& use) { return use.accumulate.has_value(); };
  return std::ranges::any_of(uses_in(block), accumulates);
}

/// A loop with no other inside, and long enough to repay two masked ends.
bool is_long_and_plain(const Loop& loop, const Facts& facts) {
  constexpr std::int64_t kShortestAligned = 2048;
  const auto is_loop = [](const Stmt& stmt) { return stmt.as<Loop>() != nullptr; };
  return !loop.body.empty() && !any_stmt(loop.body, is_loop) &&
         facts.is_plainly_nonnegative(loop.range.extent() - kShortestAligned);
}

/// The elements from a loop's first store to the next cache line; null unless it stores a run.
Value gap_to_line(const Stmt& store, const Loop& loop, const Setting& setting) {
  const Context& context = setting.frame->context();
  const auto* assign = store.as<Assign>();
  if (!assign || assign->target.subscripts.empty() || reads_data(loop.range.start) ||
      buffers_declared(loop.body).contains(assign->target.buffer)) {
    return nullptr;
  }
  const Access& target = assign->target;
  const Index offset = offset_of(target, setting.scope(0));
  if (reads_data(offset) || stride_of(offset, loop.range.name) != 1) return nullptr;
  const Place first{{target.buffer, context.storage.at(target.buffer).type,
                     substitute(offset, {{loop.range.name, loop.range.start}})}};
  return code::call(code::Primitive::ToAlignment, {Type::I64}, {first.pointer()},
                    {context.target.cache_line_bytes});
}

class VectorLoop {
 public:
  VectorLoop(const Loop& loop, const Setting& setting)
      : loop_(loop),
        setting_(setting),
        context_(setting.frame->context()),
        lanes_(context_.target.vector_bytes / lane_bytes(loop.body)),
        size_(loop.marks.vector),
        tails_(tails_of(loop.range, size_, setting.facts)),
        reductions_(carried_reductions(loop.body)) {}

  void lower() {
    const Scope scope = setting_.scope(0);
    Index start = resolve(loop_.range.start, scope);
    const Index stop = resolve(loop_.range.stop, scope);
    Index tail_length = resolve(tails_.length, scope);
    const std::map<std::string, Storage> outer = start_reductions();
    if (const auto head = unaligned_head(start, stop)) {
      add_any_length(start, start + *head);
      start = start + *head;
      tail_length = floor_mod(max(stop - start, 0), size_);
      tails_.has_tail = true;
      tails_.fixed_length = 0;
    }
    if (tails_.has_whole_groups) add_groups(start, stop, size_, loop_.marks.parallel);
    if (tails_.fixed_length > 0) {
      add_groups(stop - tail_length, stop, tails_.fixed_length, false);
    } else if (tails_.has_tail) {
      add_any_length(stop - tail_length, stop);
    }
    finish_reductions(outer);
  }

 private:
  int registers_for(std::int64_t count) const {
    return static_cast<int>((count + lanes_ - 1) / lanes_);
  }

  /// Gives each lane a partial result of its own, and returns what they stand in for.
  std::map<std::string, Storage> start_reductions() {
    const int registers = registers_for(
        tails_.has_whole_groups || tails_.fixed_length == 0 ? size_ : tails_.fixed_length);
    std::map<std::string, Storage> outer;
    for (const auto& [name, reduction] : reductions_) {
      Storage& storage = context_.storage.at(name);
      outer[name] = std::exchange(storage, {storage.type, {}, {}, true, true});
      const Value neutral = size_value(identity(reduction, compute_type(storage.type)));
      for (int number = 0; number < registers; ++number) {
        storage.variables.push_back(setting_.frame->let(name, code::splat(neutral, lanes_), true));
      }
    }
    return outer;
  }

  void finish_reductions(const std::map<std::string, Storage>& outer) {
    for (const auto& [name, reduction] : reductions_) {
      const Storage lanes = std::exchange(context_.storage.at(name), outer.at(name));
      std::vector<Value> partials;
      partials.reserve(lanes.variables.size());
      for (const std::string& variable : lanes.variables) {
        partials.push_back(code::variable(variable, {compute_type(lanes.type), lanes_}));
      }
      accumulate_scalar({name}, reduction, join_lanes(partials, reduction), setting_.scope(0));
    }
  }

  /// How many iterations come before the stores reach a cache line. Streaming needs whole lines,
  /// and other stores gain from them in a long loop. A reduction is never cut there, since its
  /// rounding would then depend on an address.
  std::optional<Index> unaligned_head(const Index& start, const Index& stop) {
    if (has_accumulation(loop_.body)) return std::nullopt;
    const auto streamed = std::ranges::find_if(loop_.body, is_streamed);
    const bool streams = context_.streams && streamed != loop_.body.end();
    const Index extent = loop_.range.extent();
    const bool is_worthwhile = streams ? setting_.facts.allows({extent - (2 * size_)})
                                       : is_long_and_plain(loop_, setting_.facts);
    if (!is_worthwhile) return std::nullopt;
    const Value gap = gap_to_line(streams ? *streamed : loop_.body.back(), loop_, setting_);
    if (!gap) return std::nullopt;
    const Value head = code::compute(Op::Min, {gap, code::index(max(stop - start, 0))});
    return Index::variable(setting_.frame->let("head", head));
  }

  /// As many whole groups of `count` iterations as fit.
  void add_groups(const Index& start, const Index& stop, std::int64_t count, bool parallel) {
    std::vector<std::optional<Index>> counts(static_cast<std::size_t>(registers_for(count)));
    if (count % lanes_ != 0) counts.back() = count % lanes_;
    add({loop_.range.name, start, stop - count + 1, count}, counts, parallel);
  }

  /// One masked register at a time, or two where an inner loop needs them to hide its latency.
  void add_any_length(const Index& start, const Index& stop) {
    const Index left = stop - Index::variable(loop_.range.name);
    const auto is_loop = [](const Stmt& stmt) { return stmt.as<Loop>() != nullptr; };
    if (registers_for(size_) > 2 && any_stmt(loop_.body, is_loop)) {
      add({loop_.range.name, start, stop, std::int64_t{2} * lanes_}, {left, left - lanes_}, false);
    } else {
      add({loop_.range.name, start, stop, lanes_}, {left}, false);
    }
  }

  void add(const Range& range, const std::vector<std::optional<Index>>& counts, bool parallel) {
    add_loop(loop_, range, parallel, setting_, [&](Setting inside) {
      Group group{range.name, inside.frame->let("first", code::index(Index::variable(range.name))),
                  lanes_, std::int64_t{registers_for(size_)} * lanes_, counts};
      for (const auto& count : counts) {
        group.masks.push_back(count ? inside.frame->bind(code::first_lanes(*count, lanes_))
                                    : nullptr);
      }
      inside.group = &group;
      lower_block(loop_.body, inside);
    });
  }

  const Loop& loop_;
  const Setting& setting_;
  Context& context_;
  int lanes_;
  std::int64_t size_;
  Tails tails_;
  std::map<std::string, Reduction> reductions_;
};

code::Statements lowered_in_turn(const std::vector<Loop>& loops, Setting setting) {
  Frame frame = setting.frame->nested();
  setting.frame = &frame;
  for (const Loop& loop : loops) {
    VectorLoop(loop, setting).lower();
  }
  return frame.take();
}

/// A loop that streams and then reduces cannot start with a head. So where its stores are not
/// aligned, they get a loop of their own. False if the loop is not of that kind.
bool lower_by_alignment(const Loop& loop, const Setting& setting) {
  const Context& context = setting.frame->context();
  const auto streamed = std::ranges::find_if(loop.body, is_streamed);
  if (!context.streams || streamed == loop.body.end() || !buffers_read(loop.range).empty()) {
    return false;
  }
  const Loop stores{loop.range, loop.marks, {loop.body.begin(), streamed + 1}};
  const Loop rest{loop.range, loop.marks, {streamed + 1, loop.body.end()}};
  if (has_accumulation(stores.body) || !has_accumulation(rest.body) ||
      !buffers_declared(stores.body).empty() ||
      backward_conflict({context.program, setting.facts}, loop.range, stores.body, rest.body)) {
    return false;
  }
  const Value gap = gap_to_line(*streamed, loop, setting);
  if (!gap) return false;
  const Value is_aligned = code::compute(Op::Equal, {gap, code::index(0)});
  setting.frame->add({code::Branch{is_aligned, lowered_in_turn({loop}, setting),
                                   lowered_in_turn({stores, rest}, setting)}});
  setting.frame->forget(buffers_written(loop.body));
  return true;
}

}  // namespace

void lower_vector_loop(const Loop& loop, const Setting& setting) {
  if (!lower_by_alignment(loop, setting)) VectorLoop(loop, setting).lower();
}

}  // namespace dojo::lowering
