// separate STATEMENT INDEX reduces a window over its other indices first, once for all the windows
// that overlap along INDEX. It names the temporary.
//
//     y[p, q] = max[r, s](x[2 * p + r, 2 * q + s])
//
//     y.lines[p, d] = max[r](x[2 * p + r, d])
//     y[p, q] = max[s](y.lines[p, 2 * q + s])
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/windows.h"

namespace dojo {
namespace {

Program separate(Turn& turn) {
  const Site site = turn.assign(0);
  Assign statement = *site.stmt().as<Assign>();
  const std::optional<SlidingWindow> window = find_window(statement, turn.word(1));
  if (!window)
    turn.refuse(
        "{} is no index of a reduction over a box that a subscript adds to one index of the result",
        turn.word(1));
  if (is_float(window->reduction.type())) turn.refuse_if_strict();
  const Reduce& whole = *window->reduction.as<Reduce>();
  const Facts outside = site.facts(turn.program());
  const Facts inside = outside.inside(statement.ranges).inside(whole.ranges);
  const Names moving{window->within.name, window->sliding.name};
  const auto low = inside.lower_bound(window->subscript, moving);
  const auto high = inside.upper_bound(window->subscript, moving);
  if (!low || !high) turn.refuse("the window's reach has no known limit");

  Names taken = names_of(turn.program());
  const Range place{claim_name("d", taken), 0, *high - *low + 1};
  const Index within = index_of(place) + *low - (window->subscript - index_of(window->within));
  std::vector<Range> others = whole.ranges;
  std::erase(others, window->within);
  const Expr line =
      reduce(whole.reduction, others, substitute(whole.body, {{window->within.name, within}}));
  if (depends_on(line, window->sliding.name))
    turn.refuse("a term depends on its place in the window");

  Buffer buffer{turn.fresh(statement.name + ".lines"), line.type()};
  std::vector<Range> ranges;
  std::vector<Index> written;
  std::vector<Index> wanted;
  for (const Range& range : statement.ranges) {
    const bool slides = range == window->sliding;
    if (!slides && !depends_on(line, range.name)) continue;
    ranges.push_back(slides ? place : range);
    buffer.shape.push_back(ranges.back().extent());
    written.push_back(index_of(ranges.back()) - ranges.back().start);
    wanted.push_back(slides ? window->subscript - *low : written.back());
  }
  if (!can_speculate(line, outside.inside(ranges), buffers_of(turn.program()))) {
    turn.refuse("a term is not known to be in bounds throughout the window's reach");
  }
  const Expr across = reduce(whole.reduction, {window->within}, read(buffer, wanted));
  statement.value = with_reduction_replaced(statement.value, window->reduction, across);
  const Assign fill{buffer.name, ranges, element(buffer, written), std::nullopt, line};
  return replace(turn.program(), site,
                 {declare(buffer, site.stmt().location()), at(site, fill), at(site, statement)});
}

}  // namespace

const MoveKind kSeparate{
    .name = "separate",
    .forms = {{MoveGroup::ArrayStatements,
               {{"STATEMENT"}, {"INDEX"}},
               "reduces a window over all its own indices but `INDEX` first, once for the "
               "windows that share those lines",
               "no subscript adds `INDEX` to a multiple of one index of the result; a term "
               "depends on its place in the window, as under a filter, or may be out of bounds; "
               "its floats are `strict`"}},
    .play = separate,
    .offer = offer_reduced_indices,
    .traits = {.reads_early = true},
};

}  // namespace dojo
