#include "tune/expert/joining.h"

#include "core/moves/turn.h"

namespace dojo::expert {

void join_loops(Player& player, const std::string& first, const std::string& second) {
  std::optional<std::string> stuck;
  for (const Stmt& stmt : find_loop(player.program().body, first)->after()) {
    const auto handle = handle_of(stmt);
    if (handle == second) break;
    if (handle && !player.attempt(moves::reorder(*handle, first)) && !stuck) stuck = handle;
  }
  if (stuck) player.play(moves::reorder(second, *stuck));
  player.play(moves::fuse(first, second));
}

Words loops_around(const Player& player, const std::string& statement) {
  const Facts facts = player.facts_at(statement);
  Words loops;
  for (const Range& range : facts.ranges()) {
    loops.push_back(range.name);
  }
  return loops;
}

}  // namespace dojo::expert
