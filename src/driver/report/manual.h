// What a player, a page or the manual is told of the moves, as they describe themselves.
#pragma once

#include <string>
#include <vector>

#include "core/moves/turn.h"

namespace dojo {

std::vector<std::string> move_names();
/// What a move does, in a few words.
std::string purpose_of(const std::string& name);
/// A line for each move, with its arguments and what it does.
std::string summary_of_moves();
/// Also says when it is refused. Empty if there is no such move.
std::string manual_of_move(const std::string& name);
/// In Markdown, for docs/moves.md.
std::string table_of_moves(MoveGroup group);

}  // namespace dojo
