#include "tune/expert/tiles.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace dojo::expert {
namespace {

// In cycles, by Intel's figures for AMX.
/// Of one row of one instruction.
constexpr double kRowOfProduct = 1;
/// Of clearing the sums, waiting for the last product, and storing them.
constexpr double kEndsOfTile = 150;
/// Of loading, finishing and storing a vector of sums.
constexpr double kFinishedVector = 2;
/// Of packing a vector of groups.
constexpr double kPackedGroups = 4;

/// Lowering takes a row's groups from consecutive words, and gets the lanes' from packed panels.
bool suits_tiles(const Nest& terms, const Nest& rows, const Nest& columns) {
  if (rows.bounds_inner || columns.bounds_inner) return false;
  return std::ranges::all_of(terms.operands, [&](const Operand& operand) {
    if (operand.uses(columns.name) || !operand.uses(terms.name))
      return operand.is_steady && !operand.uses(rows.name);
    return operand.is_steady && operand.stride(terms.name) == 1 && operand.uses(rows.name) &&
           !std::isnan(operand.stride(rows.name));
  });
}

/// Of one sweep of the rows and columns.
double sweep_cycles(const Nest& nest, const Nest& rows, const Nest& columns, const Target& target) {
  const Nest& terms = *spine_of(nest).back();
  const double side = terms.unit->tile_side;
  const auto registers = [&](const Nest& loop) { return std::ceil(loop.extent / side); };
  const auto squares = [&](const Nest& loop) { return std::ceil(registers(loop) / kTilesOnASide); };
  const double products = kRowOfProduct * rows.extent * registers(columns) * registers(terms);
  const double panel_lines = squares(rows) * registers(columns) * terms.extent;
  const double row_lines = rows.extent * squares(columns) * registers(terms);
  const double loads = (target.costs.l2_line * panel_lines) + (row_lines / target.loads_per_cycle);
  const double repeats = trips(spine_of(nest)) / trips(free_loops(nest)) / terms.extent;
  double finishing = kFinishedVector;
  for (const Operand& operand : free_loops(nest).back()->operands) {
    if (operand.uses(columns.name) && operand.stride(columns.name) != 1)
      finishing += target.costs.strided_lane * side;
  }
  return (repeats * std::max(products, loads)) + (kEndsOfTile * squares(rows) * squares(columns)) +
         (finishing * rows.extent * registers(columns));
}

double packing_cycles(const Nest& nest, const Nest& columns, const Target& target) {
  const Nest& terms = *spine_of(nest).back();
  const Operand& panel = *std::ranges::find_if(terms.operands, [&](const Operand& operand) {
    return is_panel(operand, terms, columns.name);
  });
  if (panel.is_constant) return 0;
  const double vectors =
      trips(spine_of(nest)) / trips(reusing_loops(nest, columns.name)) / terms.unit->tile_side;
  const bool transposes = panel.stride(terms.name) == 1;
  return vectors *
         (kPackedGroups + (transposes ? target.costs.transposed_vector * terms.unit->terms : 0));
}

double cycles_on_tiles(const Nest& nest, const Nest& rows, const Nest& columns,
                       const Target& target) {
  const double sweeps = trips(free_loops(nest)) / (rows.extent * columns.extent);
  return (sweeps * sweep_cycles(nest, rows, columns, target)) +
         packing_cycles(nest, columns, target);
}

}  // namespace

std::vector<Shape> shapes_on_tiles(const Nest& nest, int lanes, const Target& target) {
  const Nest& terms = *spine_of(nest).back();
  if (!terms.unit || terms.unit->tile_side == 0 || !nest.is_likely) return {};
  const double most = terms.unit->tile_side * kTilesOnASide;
  std::vector<Shape> shapes;
  for (const Nest* columns : free_loops(nest)) {
    // A tie goes to the rows that lie closest together.
    const std::vector<const Nest*> reusing = reusing_loops(nest, columns->name);
    for (const Nest* rows : reusing | std::views::reverse) {
      if (rows == columns || rows->extent < 2 || !suits_tiles(terms, *rows, *columns)) continue;
      const auto side = [&](const Nest& loop) {
        return loop.is_open ? most : std::min(loop.extent, most);
      };
      shapes.push_back({.vector = columns->name,
                        .registers = static_cast<int>(std::ceil(side(*columns) / lanes)),
                        .lanes = lanes,
                        .interleaved = {{rows->name, static_cast<int>(side(*rows))}},
                        .packs = true,
                        .is_on_tiles = true,
                        .cycles = cycles_on_tiles(nest, *rows, *columns, target)});
    }
  }
  return shapes;
}

}  // namespace dojo::expert
