// Softmaxes whose scores are better taken a tile at a time, as in attention.
#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// What one `online_softmax` made.
struct OnlinePass {
  /// The maximum's statement.
  std::string statement;
  Words row_loops;
  std::string block_loop;
  /// The rows of a tile, which lanes run across; 1 if they run along each row.
  std::int64_t rows = 1;
  /// The running maximum and sums, whose first dimensions are the rows.
  Words running;
  /// The scores and then the weights of one block.
  std::string tile;
};

/// Plays `online_softmax` wherever it pays. The statements must not have been simplified yet.
std::vector<OnlinePass> take_softmaxes_online(Player& player);

/// Brings the statements that finish a pass into its loops, and gives its products their register
/// tiles. The rest is left to the general rules.
void open_online_pass(Player& player, const OnlinePass& pass);

}  // namespace dojo::expert
