#include "expert/expert.h"

#include "analysis/marks.h"
#include "expert/groups.h"
#include "expert/lookahead.h"
#include "expert/loops.h"
#include "expert/simplify.h"
#include "expert/threads.h"
#include "expert/traffic.h"

namespace dojo {

Plan play_expert(const Program& program, const Target& target, const Sizes& typical,
                 const Choices& choices) {
  expert::Player player(program, target, typical, choices);
  if (has_marks(program.body)) {
    if (holds_array_code(program.body)) player.play("open");
    return player.plan();
  }
  expert::simplify_statements(player);
  expert::open_in_groups(player);
  for (const std::string& top : expert::Player::loops_in(player.program().body)) {
    expert::schedule_nest(player, top);
  }
  expert::manage_traffic(player);
  expert::share_among_threads(player);
  expert::fetch_during_tiles(player);
  return player.plan();
}

}  // namespace dojo
