// split_reduction ARRAY LOOP gives each iteration of a loop its own partial result, and joins them
// afterwards, so that the loop can run in parallel. It names the partial results and the last loop.
// Where the loop accumulates into several elements, each iteration gets a whole array.
//
//     for i in 0..N:           ->      for i in 0..N:
//         total += f(i)                    total.partial[i] = 0
//                                          total.partial[i] += f(i)
//                                      for i.join in 0..N:
//                                          total += total.partial[i.join]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

void require_accumulation(const Turn& turn, const Loop& loop, const std::vector<Use>& uses) {
  if (uses.empty() || buffers_declared(loop.body).contains(turn.word(0))) {
    turn.refuse("the loop does not use it, or has its own");
  }
  for (const Use& use : uses) {
    if (!commute(turn.program(), uses.front(), use)) {
      turn.refuse("the loop does more with it than accumulate in an order that may change");
    }
  }
}

bool are_of_one_element(const Loop& loop, const std::vector<Use>& uses) {
  return std::ranges::all_of(uses, [&](const Use& use) {
    Names inner = names_of(use.ranges);
    inner.insert(loop.range.name);
    const auto moves = [&](const Index& subscript) {
      return reads_data(subscript) || intersects(variables_of(subscript), inner);
    };
    return use.access == uses.front().access && std::ranges::none_of(use.access.subscripts, moves);
  });
}

/// A loop for each dimension of a partial result.
std::vector<Range> loops_over(Turn& turn, const std::string& stem, const Buffer& partial) {
  std::vector<Range> ranges;
  for (std::size_t axis = 1; axis < partial.shape.size(); ++axis) {
    ranges.push_back({turn.fresh(fmt::format("{}.d{}", stem, axis - 1)), 0, partial.shape[axis]});
  }
  return ranges;
}

std::vector<Index> indices_after(std::vector<Index> first, const std::vector<Range>& ranges) {
  std::ranges::transform(ranges, std::back_inserter(first), index_of);
  return first;
}

Program split_reduction(Turn& turn) {
  const Buffer total = turn.buffer(0);
  const Site site = turn.loop(1);
  Loop loop = *site.stmt().as<Loop>();
  const std::vector<Use> uses = uses_of(total.name, loop.body);
  require_accumulation(turn, loop, uses);
  const Facts facts = site.facts(turn.program());
  const auto room = room_for(loop.range.extent(), facts, {});
  if (loop.range.step != 1 || !buffers_read(loop.range).empty() || !room) {
    turn.refuse("the loop has a step, or bounds that are read from data");
  }
  const Use& use = uses.front();
  const bool is_whole = !are_of_one_element(loop, uses);
  if (is_whole ? has_checked_use(uses)
               : !facts.inside(loop.range).proves_in_bounds(use.access, total)) {
    turn.refuse("the element may be out of bounds");
  }

  const Location location = site.stmt().location();
  Buffer partial{turn.fresh(total.name + ".partial"), total.type, {*room}};
  if (is_whole) partial.shape.insert(partial.shape.end(), total.shape.begin(), total.shape.end());
  const Range joining{turn.fresh(loop.range.name + ".join"), loop.range.start, loop.range.stop};
  const std::string start_name = turn.fresh(partial.name + ".init");
  const std::string join_name = turn.fresh(partial.name + ".join");
  const std::vector<Range> started = loops_over(turn, start_name, partial);
  const std::vector<Range> joined = loops_over(turn, join_name, partial);

  const Index own = index_of(loop.range) - loop.range.start;
  const Block body = rewrite_accesses(loop.body, total.name, [&](Access access) {
    if (!is_whole) access.subscripts.clear();
    access.subscripts.insert(access.subscripts.begin(), own);
    return element(partial, access.subscripts);
  });
  const Stmt start = assign(start_name, element(partial, indices_after({own}, started)),
                            identity(*use.accumulate, total.type), location);
  loop.body = nest(started, {start}, location);
  append(loop.body, body);
  const Stmt join =
      assign(join_name, is_whole ? element(total, indices_after({}, joined)) : use.access,
             read(partial, indices_after({index_of(joining) - joining.start}, joined)), location,
             use.accumulate);
  return replace(turn.program(), site,
                 {declare(partial, location), at(site, loop),
                  at(site, Loop{joining, {}, nest(joined, {join}, location)})});
}

Offers offers_to_split_reduction(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop) return {};
  Offers offers;
  Names totals;
  for_each_stmt(loop->body, [&](const Stmt& stmt) {
    const auto* statement = stmt.as<Assign>();
    if (statement && statement->accumulate && !depends_on(statement->target, loop->range.name)) {
      totals.insert(statement->target.buffer);
    }
  });
  const Names own = buffers_declared(loop->body);
  for (const std::string& buffer : totals) {
    if (!own.contains(buffer)) offers.push_back({buffer, loop->range.name});
  }
  return offers;
}

}  // namespace

const MoveKind kSplitReduction{
    .name = "split_reduction",
    .forms = {{MoveGroup::Loops,
               {{"ARRAY"}, {"LOOP"}},
               "gives each iteration a partial result, joined afterwards: one element, or else a "
               "whole array",
               "the loop does more than accumulate into it; its subscripts are checked; some of "
               "the array may be unwritten"}},
    .play = split_reduction,
    .offer = offers_to_split_reduction,
    .traits = {.reads_early = true},
};

}  // namespace dojo
