// skew LOOP [FACTOR] shifts the loop directly inside by FACTOR more in each iteration; by default
// as little as lets the two be interchanged. Nothing changes order until they are.
//
//     for t in 0..T:                   ->      for t in 0..T:
//         for i in 0..N - 1:                       for i in t..N - 1 + t:
//             a[i] += a[i + 1]                         a[i - t] += a[i - t + 1]
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/sweeps.h"

namespace dojo {
namespace {

Loop skewed(const Range& outer, Loop inner, std::int64_t factor) {
  const Index shift = (index_of(outer) - outer.start) * factor;
  inner.range.start = inner.range.start + shift;
  inner.range.stop = inner.range.stop + shift;
  inner.body = substitute(inner.body, {{inner.range.name, index_of(inner.range) - shift}});
  return inner;
}

std::int64_t least_skew(const Turn& turn, const Site& site, const Range& outer, const Loop& inner) {
  const Setting setting = turn.setting(site);
  const auto conflict = [&](std::int64_t factor) {
    return interchange_conflict(setting, outer, skewed(outer, inner, factor));
  };
  const auto least = least_without(
      0, kLongestLag, [&](std::int64_t factor) { return conflict(factor).has_value(); });
  if (!least) turn.refuse("even with a factor of {}, {}", kLongestLag, *conflict(kLongestLag));
  if (least == 0) turn.refuse("the loops need no skew to change places");
  return *least;
}

Program skew(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& outer = *site.stmt().as<Loop>();
  const Loop* inner = only_loop(outer.body);
  if (!inner) turn.refuse("its body is not a single loop");
  require_sweep(turn, outer);
  require_sweep(turn, *inner);
  const std::int64_t factor = turn.argument_count() > 1
                                  ? turn.number(1, 1, kLongestLag)
                                  : least_skew(turn, site, outer.range, *inner);
  const Block body{at(site, skewed(outer.range, *inner, factor))};
  return replace(turn.program(), site, {at(site, Loop{outer.range, outer.marks, body})});
}

Offers offers_to_skew(const Site& site) {
  const auto* loop = site.stmt().as<Loop>();
  if (!loop || !only_loop(loop->body)) return {};
  return {{loop->range.name}, {loop->range.name, "1"}};
}

}  // namespace

const MoveKind kSkew{
    .name = "skew",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}, {"FACTOR", Need::Optional}},
               "shifts the loop inside further in each iteration; by default just enough to "
               "allow `interchange`",
               "its body is not one loop; no factor up to 64 helps"}},
    .play = skew,
    .offer = offers_to_skew,
};

}  // namespace dojo
