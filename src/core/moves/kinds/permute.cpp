// permute STATEMENT INDEX... puts a statement's indices in another order, as its loops will be.
//
//     y[j, i] = x[i] for i in 0..N, j in 0..M      ->      y[j, i] = x[i] for j in 0..M, i in 0..N
#include <algorithm>

#include "core/moves/array_statement.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

/// The order matters only among the points that write one element.
void require_free_order(const Turn& turn, const Site& site) {
  Assign writing = *site.stmt().as<Assign>();
  const std::vector<Range> ranges = std::exchange(writing.ranges, {});
  if (buffers_read(load(writing.target, writing.value.type())).size() > 1) {
    turn.refuse("data decides what it writes");
  }
  writing.value = integer_constant(0, writing.value.type());
  const auto may_swap = [&](const Use& a, const Use& b) { return commute(turn.program(), a, b); };
  Setting level = turn.setting(site);
  Block loops = nest(ranges, {at(site, writing)}, {});
  while (const Loop* loop = only_loop(loops)) {
    turn.refuse_if(carried_conflict(level, *loop, may_swap));
    level.facts = level.facts.inside(loop->range);
    loops = Block(loop->body);
  }
}

Program permute(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  if (!is_box(statement.ranges)) turn.refuse("its ranges are not a box");
  if (has_checked_use(uses_in({site.stmt()}))) turn.refuse("some subscripts are checked");
  std::vector<Range> left = std::exchange(statement.ranges, {});
  for (std::size_t position = 1; position < turn.argument_count(); ++position) {
    const auto range = std::ranges::find(left, turn.word(position), &Range::name);
    if (range == left.end()) turn.refuse("it has no further index {}", turn.word(position));
    statement.ranges.push_back(*range);
    left.erase(range);
  }
  if (!left.empty()) turn.refuse("{} is missing", left.front().name);
  if (statement == *site.stmt().as<Assign>()) turn.refuse("they are in that order");
  require_free_order(turn, site);
  return replace(turn.program(), site, {at(site, statement)});
}

Offers offers_to_permute(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement || statement->ranges.size() < 2) return {};
  std::vector<std::string> words{statement->name};
  for (const std::size_t position : order_in_memory(*statement)) {
    words.push_back(statement->ranges[position].name);
  }
  std::vector<std::string> swapped = words;
  std::swap(swapped[1], swapped.back());
  return {words, swapped};
}

}  // namespace

const MoveKind kPermute{
    .name = "permute",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"INDEX", Need::OneOrMore}},
               "puts its indices in this order",
               "its ranges are not a box; a conflict would change order; its subscripts are "
               "checked, or data decides what it writes"}},
    .play = permute,
    .offer = offers_to_permute,
};

}  // namespace dojo
