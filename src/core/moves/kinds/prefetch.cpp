// prefetch STATEMENT ARRAY LOOP DISTANCE asks, just before a statement, for the element of an array
// that it will use DISTANCE iterations of a loop later.
//
//     for i in 0..N:           ->      for i in 0..N:
//         y[i] = x[i]                      prefetch x[i + 64]
//                                          y[i] = x[i]
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"

namespace dojo {
namespace {

Program prefetch(Turn& turn) {
  const Site site = turn.assign(0);
  const Buffer buffer = turn.buffer(1);
  const Site loop_site = turn.loop(2);
  const Loop& loop = *loop_site.stmt().as<Loop>();
  const std::int64_t distance = turn.number(3, 1, std::int64_t{1} << 20);
  if (!site.within(loop.body)) turn.refuse("the statement is not inside that loop");
  if (holds_array_code({site.stmt()})) turn.refuse("the statement must be opened first");

  for (const Use& use : uses_of(buffer.name, {site.stmt()})) {
    if (!depends_on(use.access, loop.range.name) ||
        std::ranges::any_of(use.access.subscripts, reads_data)) {
      continue;
    }
    const Index later = index_of(loop.range) + (distance * loop.range.step);
    const Access ahead =
        substitute(element(buffer, use.access.subscripts), {{loop.range.name, later}});
    return replace(turn.program(), site, {at(site, Prefetch{ahead}), site.stmt()});
  }
  turn.refuse("the statement does not walk through {} with that loop", buffer.name);
}

Offers offers_to_prefetch(const Site& site) {
  const auto* statement = site.stmt().as<Assign>();
  if (!statement) return {};
  Offers offers;
  for (auto outer = site.parent(); outer; outer = outer->parent()) {
    const auto* loop = outer->stmt().as<Loop>();
    if (!loop) continue;
    Names walked;
    for_each_expr(statement->value, [&](const Expr& expr) {
      const auto* load = expr.as<Load>();
      if (load && depends_on(load->access, loop->range.name)) walked.insert(load->access.buffer);
    });
    for (const std::string& buffer : walked) {
      offers.push_back({statement->name, buffer, loop->range.name, "1"});
    }
  }
  return offers;
}

}  // namespace

const MoveKind kPrefetch{
    .name = "prefetch",
    .forms = {{MoveGroup::Memory,
               {{"STATEMENT"}, {"ARRAY"}, {"LOOP"}, {"DISTANCE"}},
               "asks for the element of a later iteration",
               "the loop does not walk through the array"}},
    .play = prefetch,
    .offer = offers_to_prefetch,
    .traits = {.only_for = Hardware::Cpu},
};

}  // namespace dojo
