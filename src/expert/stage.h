#pragma once

#include "expert/player.h"

namespace dojo::expert {

/// An array statement, with what it would want if it were scheduled alone.
struct Stage {
  Assign statement;
  /// The indices that it would vectorise, and those along which it would reuse packed panels.
  Names vector_indices;
  Names reusing_indices;
  /// The size of the panels that those indices share.
  double panel_bytes = 0;
  /// The arguments of `open` that block its sum, if that pays.
  Words blocking;
};

Stage plan_stage(const Player& player, const std::string& statement);

/// Opens the statement, and returns the loops that its indices became.
Words open_stage(Player& player, const Stage& stage);

}  // namespace dojo::expert
