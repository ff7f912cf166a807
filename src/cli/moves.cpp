// The commands `moves` and `apply`. Neither compiles anything.
#include "cli/commands.h"
#include "cli/json.h"
#include "core/ir/print.h"
#include "core/moves/legal.h"
#include "driver/tune/game.h"
#include "frontend/notation/schedule_file.h"
#include "tune/expert/expert.h"

namespace dojo::cli {
namespace {

Optimised played_position(const Invocation& invocation, const GameFlags& flags) {
  const Program program =
      read_kernel(read_source(invocation.files.front()), source_options(invocation.options));
  if (flags.schedule.empty()) return {program};
  const Source schedule = read_schedule(flags.schedule);
  return play_schedule_text(program, schedule.text, schedule.file);
}

}  // namespace

void moves_command(const Invocation& invocation, const GameFlags& flags) {
  const Program program = played_position(invocation, flags).program;
  const std::vector<Move> moves =
      legal_moves(program, hardware_of(targets_of(invocation.options).picked()));
  if (invocation.json) {
    print_moves_json(program, moves);
    return;
  }
  for (const Move& move : moves) {
    fmt::print("{}\n", to_text(move));
  }
}

void apply_command(const Invocation& invocation, const GameFlags& flags) {
  if (flags.schedule.empty()) fail("the schedule's path is empty");
  const Optimised position = played_position(invocation, flags);
  if (invocation.json) {
    print_position_json(position);
  } else {
    fmt::print("{}", to_text(position.program));
  }
}

}  // namespace dojo::cli
