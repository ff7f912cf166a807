// absorb STATEMENT takes the statement that last wrote the same elements into an update of them,
// so that the array is passed over once.
//
//     a[i] = x[i] * 2          ->      a[j] = x[j] * 2 + y[j]
//     a[j] += y[j]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// The range of each subscript, if they are just the statement's indices, over a box.
std::optional<std::vector<Range>> ranges_by_subscript(const Assign& statement) {
  std::vector<Range> ranges;
  for (const Index& subscript : statement.target.subscripts) {
    const auto range = std::ranges::find(statement.ranges, subscript, index_of);
    if (range == statement.ranges.end()) return std::nullopt;
    ranges.push_back(*range);
  }
  const bool is_one_to_one =
      names_of(ranges).size() == ranges.size() && ranges.size() == statement.ranges.size();
  if (ranges.empty() || !is_one_to_one || !is_box(ranges)) return std::nullopt;
  return ranges;
}

/// The indices of the update, for those of the earlier statement.
Substitution matching_indices(const Turn& turn, const Assign& earlier, const Assign& update) {
  const auto theirs = ranges_by_subscript(earlier);
  const auto ours = ranges_by_subscript(update);
  if (!theirs || !ours) turn.refuse("the subscripts are not just the indices of a box");
  Substitution indices;
  for (std::size_t axis = 0; axis < ours->size(); ++axis) {
    const Range& range = (*theirs)[axis];
    if (range.start != (*ours)[axis].start || range.stop != (*ours)[axis].stop) {
      turn.refuse("{} writes other elements", earlier.name);
    }
    indices[range.name] = index_of((*ours)[axis]);
  }
  return indices;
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
  const Substitution indices = matching_indices(turn, *earlier, update);
  const Expr before = cast(stored, substitute(whole_value(*earlier, stored), indices));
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
               "takes the statement that last wrote the same elements into this update of them",
               "the array is used in between; that statement reduces, or its sources change; "
               "either reads other elements of the array, or has checked subscripts"}},
    .play = absorb,
    .offer = offer_assign,
};

}  // namespace dojo
