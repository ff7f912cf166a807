#include "tune/game/handover.h"

#include "core/analysis/marks.h"
#include "core/ir/traverse.h"
#include "tune/expert/expert.h"

namespace dojo {
namespace {

Program with_marks_erased(Program program) {
  program.body = rewrite_stmts(program.body, [](const Stmt& stmt) -> Block {
    const auto* loop = stmt.as<Loop>();
    if (!loop) return {stmt};
    return {Stmt::make(Loop{loop->range, {}, loop->body}, stmt.location())};
  });
  return program;
}

void play_those_legal(Optimised& position, const Schedule& moves) {
  for (const Move& move : moves) {
    try {
      position.program = play(position.program, move).program;
    } catch (const Refusal&) {
      continue;
    }
    position.schedule.push_back(move);
  }
}

/// No move takes `parallel` off, so only one that is in the source stays.
Schedule unmarking_moves(const Program& program) {
  Schedule moves;
  for_each_stmt(program.body, [&](const Stmt& stmt) {
    const auto* loop = stmt.as<Loop>();
    if (!loop) return;
    if (loop->marks.vector > 1) moves.push_back({"vectorise", {loop->range.name, "1"}});
    if (loop->marks.interleave > 1) moves.push_back({"interleave", {loop->range.name, "1"}});
    if (loop->marks.unroll > 1) moves.push_back({"unroll", {loop->range.name, "1"}});
  });
  return moves;
}

Optimised unmarked_position(Schedule schedule, const Program& source) {
  const Names marking{"bind_block", "bind_grid", "bind_warp",  "share",
                      "parallel",   "vectorise", "interleave", "unroll"};
  std::erase_if(schedule, [&](const Move& move) { return marking.contains(move.kind); });
  Optimised position{source};
  play_those_legal(position, schedule);
  play_those_legal(position, unmarking_moves(position.program));
  return position;
}

}  // namespace

Optimised continued_by_expert(Optimised position, const GameSetup& setup) {
  const bool was_marked = has_marks(position.program.body);
  const Plan plan = play_expert(with_marks_erased(position.program), setup.target, setup.typical);
  play_those_legal(position, plan.schedule);
  if (was_marked) {
    // One move that a mark forbids may take all the later ones of its nest with it.
    const Optimised finished = finish_unmarked_nests(position.program, setup.target, setup.typical);
    play_those_legal(position, finished.schedule);
  }
  return position;
}

Optimised expert_position(const Optimised& position, Referee& referee) {
  const GameSetup& setup = referee.setup();
  if (!has_marks(position.program.body)) return continued_by_expert(position, setup);
  Optimised best = position;
  for (const Optimised& start : {position, unmarked_position(position.schedule, setup.source)}) {
    Optimised rival = continued_by_expert(start, setup);
    const double to_beat = kClearlyFaster * referee.seconds_or_never(best.program);
    if (referee.seconds_or_never(rival.program) < to_beat) best = std::move(rival);
  }
  return best;
}

}  // namespace dojo
