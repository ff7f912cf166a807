// pipeline LOOP AT puts off the end of each iteration, from AT on, until the start of the next,
// where it can be fused with other work. Nothing changes order. It names the first and last loops.
//
//     for i in 0..N:           ->      for i.first in 0..min(1, N):
//         s = f(x[i])                      s.held = f(x[i.first])
//         y[i] = g(s)                  for i in 1..N:
//                                          y[i - 1] = g(s.held)
//                                          s.held = f(x[i])
//                                      for i.last in max(N - 1, 0)..N:
//                                          y[i.last] = g(s.held)
#include <algorithm>

#include "core/moves/build.h"
#include "core/moves/kinds.h"
#include "core/moves/rename.h"

namespace dojo {
namespace {

/// The two parts of a body, and the temporaries that pass from one to the other.
struct Halves {
  Block early;
  Block late;
  Block shared;
};

bool is_always_set(const Buffer& scalar, const Block& block) {
  return scalar.shape.empty() && std::ranges::any_of(block, [&](const Stmt& stmt) {
           return stmt.as<Assign>() && stmt.as<Assign>()->target.buffer == scalar.name;
         });
}

/// The late part gets a copy of each scalar, so that it can move past the next iteration's writes.
Halves halves_at(Turn& turn, const Site& cut, const Range& range) {
  Halves halves{.late = {cut.stmt()}};
  append(halves.late, cut.after());
  const Block before = cut.before();
  const Names needed = buffers_mentioned(halves.late);
  Block copies;
  for (const Stmt& stmt : before) {
    const auto* declaration = stmt.as<Declare>();
    if (!declaration || !needed.contains(declaration->buffer.name)) {
      halves.early.push_back(stmt);
      continue;
    }
    const Buffer& buffer = declaration->buffer;
    if (is_always_set(buffer, before)) {
      const Buffer held{turn.fresh(buffer.name + ".held"), buffer.type};
      halves.early.push_back(stmt);
      halves.shared.push_back(declare(held, stmt.location()));
      copies.push_back(assign(held.name, element(held), read(buffer), stmt.location()));
      halves.late = with_buffer_renamed(halves.late, buffer.name, held.name);
    } else if (depends_on(stmt, range.name)) {
      turn.refuse("both parts use {}, whose shape changes", buffer.name);
    } else {
      halves.shared.push_back(stmt);
    }
  }
  append(halves.early, copies);
  return halves;
}

Program pipeline(Turn& turn) {
  const Site site = turn.loop(0);
  const Loop& loop = *site.stmt().as<Loop>();
  const Range& range = loop.range;
  const auto cut = turn.loop_or_assign(1).within(loop.body);
  if (!cut) turn.refuse("{} is not inside that loop", turn.word(1));
  if (buffers_written(cut->before()).empty()) turn.refuse("nothing comes before {}", turn.word(1));
  if (holds_array_code(loop.body)) turn.refuse("its statements must be opened first");
  if (loop.marks != Marks{} || range.step != 1 || !buffers_read(range).empty()) {
    turn.refuse("the loop has marks, a step, or bounds that are read from data");
  }

  const Facts facts = site.facts(turn.program());
  const Range first{turn.fresh(range.name + ".first"), range.start,
                    facts.simplify(min(range.start + 1, range.stop))};
  const Range last{turn.fresh(range.name + ".last"),
                   facts.simplify(max(range.stop - 1, range.start)), range.stop};
  const Halves halves = halves_at(turn, *cut, range);
  const auto alone = [&](const Range& once, const Block& half, const std::string& suffix) {
    const Block body = substitute(renamed_copy(turn, half, suffix), {{range.name, index_of(once)}});
    return at(site, Loop{once, {}, body});
  };
  Block steady = substitute(halves.late, {{range.name, index_of(range) - 1}});
  append(steady, halves.early);

  Block block = halves.shared;
  block.push_back(alone(first, halves.early, ".first"));
  block.push_back(at(site, Loop{{range.name, range.start + 1, range.stop}, {}, steady}));
  block.push_back(alone(last, halves.late, ".last"));
  return replace(turn.program(), site, block);
}

Offers offers_to_pipeline(const Site& site) {
  const auto parent = site.parent();
  const Loop* outer = parent ? parent->stmt().as<Loop>() : nullptr;
  const auto* pass = site.stmt().as<Loop>();
  if (!outer || !pass || site.position() == 0) return {};
  return {{outer->range.name, pass->range.name}};
}

}  // namespace

const MoveKind kPipeline{
    .name = "pipeline",
    .forms = {{MoveGroup::Loops,
               {{"LOOP"}, {"AT"}},
               "puts off the end of each iteration, from `AT` on, until the start of the next",
               "it has marks, a step, or bounds read from data"}},
    .play = pipeline,
    .offer = offers_to_pipeline,
};

}  // namespace dojo
