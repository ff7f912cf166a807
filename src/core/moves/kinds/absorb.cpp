// absorb STATEMENT takes the statement that last wrote some of the same elements into an update,
// so that the array is passed over once.
//
//     a[i] = x[i] * 2          ->      a[j] = x[j] * 2 + y[j]
//     a[j] += y[j]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// A range, and the constant that a subscript adds to its index.
struct Axis {
  Range range;
  std::int64_t offset = 0;

  Index start() const { return range.start + offset; }
  Index stop() const { return range.stop + offset; }
};

/// One for each subscript, if the statement writes a box, and each element of it once.
std::optional<std::vector<Axis>> axes_of(const Assign& statement) {
  std::vector<Axis> axes;
  Names indices;
  for (const Index& subscript : statement.target.subscripts) {
    const std::int64_t offset = subscript.constant_term();
    const auto range = std::ranges::find(statement.ranges, subscript - offset, index_of);
    if (range == statement.ranges.end() || !indices.insert(range->name).second) return std::nullopt;
    axes.push_back({*range, offset});
  }
  if (axes.empty() || axes.size() != statement.ranges.size() || !is_box(statement.ranges))
    return std::nullopt;
  return axes;
}

/// Where the earlier statement stands at an element of the update's.
struct Match {
  Substitution indices;
  /// That it wrote the element, unless it wrote them all.
  std::optional<Expr> condition;

  void require(const Index& low, const Index& high) {
    const Expr test = operate(Op::Less, {index_value(low), index_value(high)});
    condition = condition ? operate(Op::And, {*condition, test}) : test;
  }
};

Match match_of(const Turn& turn, const Assign& earlier, const Assign& update, const Facts& facts) {
  const auto theirs = axes_of(earlier);
  const auto ours = axes_of(update);
  if (!theirs || !ours) turn.refuse("the subscripts do not just walk a box");
  Match match;
  for (std::size_t axis = 0; axis < ours->size(); ++axis) {
    const Axis& part = (*theirs)[axis];
    const Axis& whole = (*ours)[axis];
    if (!facts.proves_at_most(whole.start(), part.start()) ||
        !facts.proves_at_most(part.stop(), whole.stop())) {
      turn.refuse("{} writes other elements too", earlier.name);
    }
    const Index& subscript = update.target.subscripts[axis];
    match.indices[part.range.name] = subscript - part.offset;
    if (part.start() != whole.start()) match.require(part.start() - 1, subscript);
    if (part.stop() != whole.stop()) match.require(subscript, part.stop());
  }
  return match;
}

void require_own_element(const Turn& turn, const Stmt& stmt) {
  const Access& target = stmt.as<Assign>()->target;
  if (has_checked_use(uses_in({stmt}))) turn.refuse("some subscripts are checked");
  const auto is_own = [&](const Use& use) { return use.access == target; };
  if (!std::ranges::all_of(uses_of(target.buffer, {stmt}), is_own)) {
    turn.refuse("{} reads other elements of its target", stmt.as<Assign>()->name);
  }
}

/// With the accumulation written out.
Expr whole_value(const Assign& statement, Type stored) {
  if (!statement.accumulate) return statement.value;
  return operate(combiner(*statement.accumulate),
                 {load(statement.target, stored), statement.value});
}

Program absorb(Turn& turn) {
  const Site site = turn.assign(0);
  Assign update = *site.stmt().as<Assign>();
  const std::string& name = update.target.buffer;
  Block block = site.before();
  const auto last = std::find_if(block.rbegin(), block.rend(), [&](const Stmt& stmt) {
    return buffers_mentioned({stmt}).contains(name);
  });
  const Assign* earlier = last == block.rend() ? nullptr : last->as<Assign>();
  if (!reads_buffer(site.stmt(), name) || !earlier || earlier->target.buffer != name) {
    turn.refuse("it does not update what the last statement to use that array wrote");
  }
  if (has_reduction(earlier->value)) turn.refuse("{} reduces", earlier->name);
  require_own_element(turn, *last);
  require_own_element(turn, site.stmt());
  turn.refuse_if(order_conflict(turn.setting(site), {*last}, {last.base(), block.end()}));

  const Type stored = buffers_of(turn.program()).at(name).type;
  const Match match = match_of(turn, *earlier, update, site.facts(turn.program()));
  Expr before = cast(stored, substitute(whole_value(*earlier, stored), match.indices));
  if (match.condition)
    before = operate(Op::Select, {*match.condition, before, load(update.target, stored)});
  update.value = rewrite(whole_value(update, stored), [&](const Expr& part) {
    return part.as<Load>() && part.as<Load>()->access.buffer == name ? before : part;
  });
  update.accumulate.reset();
  block.erase(last.base() - 1);
  block.push_back(at(site, update));
  append(block, site.after());
  return replace_block(turn.program(), site, block);
}

}  // namespace

const MoveKind kAbsorb{
    .name = "absorb",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}},
               "takes the statement that last wrote some of the same elements into this update",
               "the array is used in between; that statement reduces or writes other elements too, "
               "or its sources change; "
               "either reads other elements of the array, or has checked subscripts"}},
    .play = absorb,
    .offer = offer_assign,
};

}  // namespace dojo
