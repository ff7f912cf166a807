#include "cli/commands.h"
#include "cli/json.h"
#include "cli/play/session.h"

namespace dojo::cli {

void play_command(const Invocation& invocation, const GameFlags& flags) {
  Session session(invocation, flags);
  session.run();
  const Game& game = session.game();
  if (invocation.json) print_play_json({game.program(), game.schedule()}, session.seconds());
}

}  // namespace dojo::cli
