#pragma once

#include "tune/expert/player.h"

namespace dojo::expert {

/// An array statement, with what it would want if it were scheduled alone.
struct Stage {
  Assign statement;
  /// The indices that it would vectorise.
  Names vector_indices;
  /// Those along which it would reuse panels, with their likely extents.
  std::map<std::string, double> reuse;
  /// The size of the panels that those indices share.
  double panel_bytes = 0;
  /// Of the tile registers' square, if the statement would use those.
  std::optional<int> rows_on_tiles;
  /// The arguments of `open` that block its sum, if that pays.
  std::optional<Blocks> blocking;

  /// How often a panel is used while `index` and those before it stand still.
  double reuse_after(const std::string& index) const;
};

Stage plan_stage(const Player& player, const std::string& statement);

/// Opens the statement, and returns the loops that its indices became.
Words open_stage(Player& player, const Stage& stage);

}  // namespace dojo::expert
