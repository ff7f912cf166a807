// Array statements seen as sweeps over one grid: how large it is, and how far they look.
#pragma once

#include <optional>
#include <vector>

#include "core/moves/sweeps.h"
#include "tune/expert/player.h"

namespace dojo::expert {

struct GridAxis {
  double extent = 1;
  bool is_guess = false;
  /// Nothing if a statement may look any distance along the axis.
  std::optional<Insets> insets;
};

struct Grid {
  std::vector<Assign> statements;
  std::vector<GridAxis> axes;
  /// What the arrays that cover the grid hold for one of its points.
  double point_bytes = 0;
  /// Some statement writes only a face, an edge or a point.
  bool has_boundaries = false;

  /// The points that share their first `axis` coordinates.
  double points(std::size_t axis = 0) const;
  double bytes(std::size_t axis = 0) const { return points(axis) * point_bytes; }
  bool is_guess() const;
  /// The first axis along which one statement uses what another has written at a distance.
  std::optional<std::size_t> first_window() const;
};

/// The index that runs along a dimension of the statement's target, unless it stays in one place.
std::optional<Range> range_along(const Assign& statement, std::size_t axis);

/// Whether it writes a box in order, and reduces over nothing but small windows.
bool is_sweep(const Player& player, const Assign& statement);

/// Nothing unless all are sweeps of one rank.
std::optional<Grid> grid_of(const Player& player, const std::vector<Assign>& statements);

}  // namespace dojo::expert
