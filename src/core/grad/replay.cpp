#include "core/grad/replay.h"

#include <algorithm>

#include "core/ir/control.h"

namespace dojo::grad {
namespace {

constexpr std::int64_t kGuessedSize = 256;
constexpr double kLongestStretch = 1024;
constexpr double kFewestCheckpoints = 4;
constexpr double kMostCheckpoints = 256;

double likely_count(const Index& extent, const Facts& facts, Sizes sizes) {
  const Index most = facts.upper_bound(extent, facts.range_names()).value_or(1);
  for (const std::string& size : variables_of(most)) {
    sizes.emplace(size, kGuessedSize);
  }
  return std::max(static_cast<double>(evaluate(most, sizes).value_or(1)), 1.0);
}

class ReplayWriter {
 public:
  ReplayWriter(const Replay& replay, const WhileRoom& room, const Facts& facts, Draft& draft)
      : replay_(replay),
        draft_(draft),
        name_(replay.loop.range.name),
        body_(as_while(replay.loop)->then_block),
        length_(static_cast<std::int64_t>(
            std::clamp(room.bytes / 4 / step_bytes(facts, room.sizes), 1.0, kLongestStretch))),
        height_(static_cast<std::int64_t>(
            std::clamp(room.bytes * 3 / 4 / state_bytes(facts, room.sizes), kFewestCheckpoints,
                       kMostCheckpoints))),
        positions_(draft.add(name_ + ".positions", Type::I64, {height_})),
        top_(counter("top")),
        last_(counter("last")),
        here_(counter("here")) {}

  Block run() {
    Block block{declare(positions_, {}), statement({}, element(positions_, {0}), zero(Type::I64))};
    for (const Replay::State& part : replay_.state) {
      std::vector<Index> shape = part.slice.shape;
      shape.insert(shape.begin(), height_);
      const Buffer buffer = draft_.buffer(part.slice.first.buffer);
      const Buffer& stack =
          stacks_.emplace_back(draft_.add(buffer.name + ".stack", buffer.type, shape));
      append(block, {declare(stack, {}),
                     draft_.copy(part.at_start, element(stack, {0}), part.slice.shape)});
    }
    append(block, define(top_, 0));
    append(block, define(last_, floor_div(steps() - 1, length_)));
    block.push_back(Stmt::make(while_loop(draft_.fresh(name_ + ".back"),
                                          at_most(0, value_of(last_)), reverse_last_stretch())));
    return block;
  }

 private:
  /// No step keeps more than it writes.
  double step_bytes(const Facts& facts, const Sizes& sizes) const {
    double total = 1;
    for (const Use& use : uses_in({Stmt::make(replay_.loop)})) {
      if (!use.writes) continue;
      const Facts inside = facts.inside(use.ranges);
      double bytes = byte_size(draft_.buffer(use.access.buffer).type);
      for (const Range& range : use.ranges) {
        bytes *= likely_count(range.extent(), inside, sizes);
      }
      total += bytes;
    }
    return total;
  }

  double state_bytes(const Facts& facts, const Sizes& sizes) const {
    double total = 1;
    for (const Replay::State& part : replay_.state) {
      double bytes = byte_size(draft_.buffer(part.slice.first.buffer).type);
      for (const Index& length : part.slice.shape) {
        bytes *= likely_count(length, facts, sizes);
      }
      total += bytes;
    }
    return total;
  }

  Buffer counter(const std::string& role) { return draft_.add(name_ + "." + role, Type::I64, {}); }
  static Index value_of(const Buffer& scalar) { return to_index(read(scalar)); }
  static Stmt set(const Buffer& scalar, const Index& value) {
    return statement({}, element(scalar), index_value(value));
  }
  static Block define(const Buffer& scalar, const Index& value) {
    return {declare(scalar, {}), set(scalar, value)};
  }
  static Expr at_most(const Index& a, const Index& b) {
    return operate(Op::LessEqual, {index_value(a), index_value(b)});
  }

  Index steps() const { return to_index(draft_.read(replay_.count)); }
  Index slot() const { return min(max(value_of(top_), 0), height_ - 1); }
  Index top_position() const { return to_index(read(positions_, {slot()})); }

  Block copy_state(bool saves) {
    Block block;
    for (std::size_t part = 0; part < stacks_.size(); ++part) {
      const Slice& slice = replay_.state[part].slice;
      const Access saved = element(stacks_[part], {slot()});
      block.push_back(saves ? draft_.copy(slice.first, saved, slice.shape)
                            : draft_.copy(saved, slice.first, slice.shape));
    }
    return block;
  }

  /// `count` steps from the start of the present stretch.
  Loop steps_from_here(const Index& count) {
    const Range range{draft_.fresh(name_ + ".again"), 0, count};
    const bool uses_index =
        std::ranges::any_of(body_, [&](const Stmt& stmt) { return depends_on(stmt, name_); });
    if (!uses_index) return {range, {}, body_};
    const Index step = max(value_of(here_) * length_, 0) + index_of(range);
    return {range, {}, nest({{name_, step, step + 1}}, body_, {})};
  }

  Block reverse_last_stretch() {
    Block block = copy_state(/*saves=*/false);
    append(block, define(here_, top_position()));
    const Expr is_short = at_most(value_of(here_) + 1, value_of(last_));
    Block advancing = advance();
    Block saving{set(top_, value_of(top_) + 1),
                 statement({}, element(positions_, {slot()}), read(here_))};
    append(saving, copy_state(/*saves=*/true));
    advancing.push_back(Stmt::make(If{is_short, saving}));
    block.push_back(Stmt::make(while_loop(draft_.fresh(name_ + ".ahead"), is_short, advancing)));
    const Index count = min(steps() - (value_of(here_) * length_), length_);
    append(block, replay_.reverse(steps_from_here(count)));
    block.push_back(
        Stmt::make(If{at_most(value_of(last_), top_position()), {set(top_, value_of(top_) - 1)}}));
    block.push_back(set(last_, value_of(last_) - 1));
    return block;
  }

  /// With s checkpoints and r runs of each stretch, (s + r choose s) stretches can be reversed. The
  /// next checkpoint is then best put r / (s + r) of the way.
  Block advance() {
    const Buffer runs = counter("runs");
    const Buffer reach = counter("reach");
    const Buffer jump = counter("jump");
    const Index distance = value_of(last_) - value_of(here_);
    const Index slots = height_ - value_of(top_);
    const Index both = slots + value_of(runs);
    Block block = define(runs, 1);
    append(block, define(reach, slots + 1));
    block.push_back(
        Stmt::make(while_loop(draft_.fresh(name_ + ".more"), at_most(value_of(reach), distance),
                              {set(runs, value_of(runs) + 1),
                               set(reach, floor_div(value_of(reach) * both, value_of(runs)))})));
    append(block, define(jump, max(floor_div((distance + 1) * value_of(runs), both), 1)));
    block.push_back(Stmt::make(If{at_most(slots, 1), {set(jump, distance)}}));
    block.push_back(Stmt::make(steps_from_here(value_of(jump) * length_)));
    block.push_back(set(here_, value_of(here_) + value_of(jump)));
    return block;
  }

  const Replay& replay_;
  Draft& draft_;
  std::string name_;
  Block body_;
  /// Of a stretch, and of the stack.
  std::int64_t length_;
  std::int64_t height_;
  /// These count stretches: where each checkpoint is, the last to reverse, and where the state is.
  Buffer positions_;
  Buffer top_;
  Buffer last_;
  Buffer here_;
  std::vector<Buffer> stacks_;
};

}  // namespace

Slice slice_used(const Buffer& buffer, const Loop& loop, const Facts& facts) {
  const std::vector<Use> uses = uses_of(buffer.name, {Stmt::make(loop)});
  Slice slice{element(buffer), buffer.shape};
  for (std::size_t axis = 0; axis < buffer.shape.size(); ++axis) {
    const Index& subscript = uses.front().access.subscripts[axis];
    const bool is_fixed = std::ranges::all_of(uses, [&](const Use& use) {
      return use.access.subscripts[axis] == subscript && !reads_data(subscript) &&
             !intersects(variables_of(subscript), names_of(use.ranges));
    });
    if (!is_fixed || !facts.proves_nonnegative(subscript) ||
        !facts.proves_at_most(subscript + 1, buffer.shape[axis]))
      break;
    slice.first.subscripts.push_back(subscript);
    slice.shape.erase(slice.shape.begin());
  }
  return slice;
}

Block replayed_backward(const Replay& replay, const WhileRoom& room, const Facts& facts,
                        Draft& draft) {
  return ReplayWriter(replay, room, facts, draft).run();
}

}  // namespace dojo::grad
