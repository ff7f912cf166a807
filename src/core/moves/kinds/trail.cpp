// trail FIRST SECOND [LAG] joins two neighbouring loops, with the second some iterations behind;
// by default as few as are legal. Their ranges may differ. The first's name stays.
//
//     for i in 0..N:                   ->      for i in 0..N:
//         t[i] = x[i]                              t[i] = x[i]
//     for j in 0..N - 1:                           if i >= 1:
//         y[j] = t[j] + t[j + 1]                       y[i - 1] = t[i - 1] + t[i]
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/sweeps.h"

namespace dojo {
namespace {

std::int64_t legal_lag(const Turn& turn, const Setting& setting, const Loop& first,
                       const Loop& second) {
  if (turn.argument_count() > 2) {
    const std::int64_t lag = turn.number(2, 0, kLongestLag);
    turn.refuse_if(lag_conflict(setting, first, second, lag));
    return lag;
  }
  if (const auto lag = least_lag(setting, first, second)) return *lag;
  turn.refuse("even {} iterations behind, {}", kLongestLag,
              lag_conflict(setting, first, second, kLongestLag).value_or(""));
}

Program trail(Turn& turn) {
  const Site site = turn.loop(0);
  const Site second_site = turn.loop(1);
  Block block = site.before();
  append(block, declarations_between(turn, site, second_site));

  const Loop& first = *site.stmt().as<Loop>();
  const Loop& second = *second_site.stmt().as<Loop>();
  require_sweep(turn, first);
  require_sweep(turn, second);
  const Setting setting = turn.setting(site);
  Lagged both = lagged(setting, first, second, legal_lag(turn, setting, first, second));

  append(both.first, both.second);
  block.push_back(at(site, Loop{both.range, first.marks, both.first}));
  append(block, second_site.after());
  return replace_block(turn.program(), site, block);
}

Offers offers_to_trail(const Site& site) { return kFuse.offer(site); }

}  // namespace

const MoveKind kTrail{
    .name = "trail",
    .forms = {{MoveGroup::Loops,
               {{"FIRST"}, {"SECOND"}, {"LAG", Need::Optional}},
               "joins two neighbours with the second some iterations behind; by default as few "
               "as are legal",
               "a conflict would change order; either has a step, or bounds read from data"}},
    .play = trail,
    .offer = offers_to_trail,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo
