// fuse FIRST SECOND joins two neighbouring loops over the same range. The first's name stays.
//
//     for i in 0..N:           ->      for i in 0..N:
//         t[i] = x[i]                      t[i] = x[i]
//     for j in 0..N:                       y[i] = t[i]
//         y[j] = t[j]
#include "core/ir/print.h"
#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/rename.h"
#include "core/moves/sweeps.h"

namespace dojo {
namespace {

void require_same_range(const Turn& turn, const Range& a, const Range& b, const Facts& facts) {
  if (a.step == b.step && facts.proves_equal(a.start, b.start) &&
      facts.proves_equal(a.stop, b.stop)) {
    return;
  }
  turn.refuse("one runs over {}..{} step {}, the other over {}..{} step {}", to_text(a.start),
              to_text(a.stop), a.step, to_text(b.start), to_text(b.stop), b.step);
}

Program fuse(Turn& turn) {
  const Site site = turn.loop(0);
  const Site second_site = turn.loop(1);
  Block block = site.before();
  append(block, declarations_between(turn, site, second_site));

  const Loop& first = *site.stmt().as<Loop>();
  const Loop& second = *second_site.stmt().as<Loop>();
  const Setting setting = turn.setting(site);
  turn.require_steady_bounds(first);
  require_same_range(turn, first.range, second.range, setting.facts);
  const Block second_body =
      substitute(with_indices_renamed(second.body, {first.range.name}, turn.program()),
                 {{second.range.name, index_of(first.range)}});
  turn.refuse_if(backward_conflict(setting, first.range, first.body, second_body));

  Loop fused = first;
  append(fused.body, second_body);
  block.push_back(at(site, fused));
  append(block, second_site.after());
  return replace_block(turn.program(), site, block);
}

Offers offers_to_fuse(const Site& site) {
  const auto* first = site.stmt().as<Loop>();
  if (!first) return {};
  for (const Stmt& next : site.after()) {
    if (const auto* second = next.as<Loop>()) return {{first->range.name, second->range.name}};
    if (!next.as<Declare>()) break;
  }
  return {};
}

}  // namespace

const MoveKind kFuse{
    .name = "fuse",
    .forms = {{MoveGroup::Loops,
               {{"FIRST"}, {"SECOND"}},
               "joins two neighbours",
               "their ranges differ; a conflict would change order"}},
    .play = fuse,
    .offer = offers_to_fuse,
    .traits = {.widens_scopes = true},
};

}  // namespace dojo
