// What a player or a page is told of the moves. It comes from the tables in docs/moves.md.
#pragma once

#include <string>
#include <vector>

namespace dojo {

std::vector<std::string> move_names();
/// What a move does, in a few words.
std::string purpose_of(const std::string& name);
/// A line for each move, with its arguments and what it does.
std::string summary_of_moves();
/// Also says when it is refused. Empty if there is no such move.
std::string manual_of_move(const std::string& name);

}  // namespace dojo
